package reader

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/xml"
	"io"
	"net/http"
	"strings"

	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

const maxReplyBytes = 64 << 20

// badReplyError is an attempt that brought no usable reply, and is worth another.
type badReplyError string

func (e badReplyError) Error() string { return string(e) }

// RetryableError is how the SDK's retryer asks.
func (badReplyError) RetryableError() bool { return true }

// requireWholeReply fails a successful reply that is empty, cut off or somebody else's, such as a proxy's error page.
// The SDK would decode some of those as an empty listing, which reads as "nothing found".
func requireWholeReply(ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler) (middleware.DeserializeOutput, middleware.Metadata, error) {
	out, metadata, err := next.HandleDeserialize(ctx, in)
	response, isHTTP := out.RawResponse.(*smithyhttp.Response)
	if err != nil || !isHTTP || response.StatusCode >= http.StatusMultipleChoices {
		return out, metadata, err
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	_ = response.Body.Close() // It has been read.
	response.Body = io.NopCloser(bytes.NewReader(body))
	if err != nil || !whole(bytes.TrimSpace(body), awsmiddleware.GetServiceID(ctx), awsmiddleware.GetOperationName(ctx)) {
		return out, metadata, badReplyError("the reply was cut off, or is not AWS's")
	}
	return out, metadata, nil
}

func whole(body []byte, service, operation string) bool {
	switch service {
	case "ACM", "CloudTrail", "ECR", "EFS", "EKS", "Lambda":
		return bytes.HasPrefix(body, []byte("{")) && json.Valid(body)
	}
	root := rootElement(body)
	fits := root == operation+"Response"
	if service == "S3" || service == "CloudFront" {
		fits = strings.Contains(root, "List")
	}
	return fits && bytes.HasSuffix(body, []byte("</"+root+">"))
}

func rootElement(body []byte) string {
	decoder := xml.NewDecoder(bytes.NewReader(body))
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return ""
		}
		if start, found := token.(xml.StartElement); found {
			return start.Name.Local
		}
	}
}
