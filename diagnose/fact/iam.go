package fact

// Questions about IAM. The key is a role's name.
var (
	RoleNamed        = define[*Role]("role", required("iam:GetRole"))
	AttachedPolicies = define[[]ARN]("attached-policies", required("iam:ListAttachedRolePolicies"))
	InlinePolicies   = define[[]string]("inline-policies", required("iam:ListRolePolicies"))
	ProfilesOfRole   = define[[]Profile]("profiles-of-role", required("iam:ListInstanceProfilesForRole"))
)

// Role is an IAM role.
type Role struct {
	// DistrustsCloudFormation is set when its trust policy does not name CloudFormation.
	DistrustsCloudFormation bool `json:"distrusts_cloudformation,omitempty"`
}

// Profile is an instance profile.
type Profile struct {
	Name string `json:"name"`
	ARN  ARN    `json:"arn"`
}
