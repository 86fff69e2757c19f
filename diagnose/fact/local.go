package fact

// Questions about this machine. Unless a comment says otherwise, there is no key and the request names the file.
// No answer holds a token, a key, a plugin's arguments or environment, or a line of a log.
var (
	EksctlConfig = define[[]DeclaredCluster]("eksctl-config", local("read eksctl config"))
	// LocalKubeconfig answers nil if none was named and none is in the usual places.
	LocalKubeconfig = define[*Kubeconfig]("kubeconfig", local("read kubeconfig"))
	// PluginCopies takes a command, and answers in the order of PATH: the first is the one that runs.
	PluginCopies = define[[]Program]("plugin-copies", local("find plugin"))
	// PluginAnswer takes a kubeconfig's user, runs its plugin, and answers with the apiVersion of the reply.
	PluginAnswer = define[string]("plugin-answer", local("run plugin"))
	LoggedErrors = define[[]LoggedError]("logged-errors", local("read log"))
)

func local(action Action) Permission { return Permission{Action: "local:" + action} }

// Kubeconfig is what matters of the merged kubeconfig files.
type Kubeconfig struct {
	Files []string `json:"files"`
	// Context is the one in use. It is empty if none is chosen.
	Context string `json:"context,omitempty"`
	// Users are those that have a credential plugin.
	Users []ExecUser `json:"users,omitempty"`
}

// ExecUser is a kubeconfig's user that has a credential plugin.
type ExecUser struct {
	Name            string   `json:"name"`
	File            string   `json:"file"`
	Contexts        []string `json:"contexts,omitempty"`
	APIVersion      string   `json:"api_version"`
	Command         string   `json:"command"`
	InteractiveMode string   `json:"interactive_mode,omitempty"`
}

// Program is an executable file, with what can be learnt without running it.
type Program struct {
	Path string `json:"path"`
	// Product is "aws-cli", or the last part of a Go program's module path. It and Version are empty if unknown.
	Product string `json:"product,omitempty"`
	Version string `json:"version,omitempty"`
	// Authenticator is the version of aws-iam-authenticator that it is or has built in.
	Authenticator string `json:"authenticator,omitempty"`
}

// LoggedError is a client's message about a credential plugin.
type LoggedError struct {
	// Line is where it first appears.
	Line int        `json:"line"`
	Kind LogMessage `json:"kind"`
	// Configured and Returned are the API versions that it names, such as "v1beta1".
	Configured string `json:"configured,omitempty"`
	Returned   string `json:"returned,omitempty"`
}

// LogMessage is a kind of LoggedError.
type LogMessage string

// The messages that are recognised.
const (
	LogInvalidVersion  LogMessage = "invalid-version"
	LogUnknownReply    LogMessage = "unknown-reply"
	LogVersionsDiffer  LogMessage = "versions-differ"
	LogInteractiveMode LogMessage = "interactive-mode"
	LogPluginMissing   LogMessage = "plugin-missing"
)
