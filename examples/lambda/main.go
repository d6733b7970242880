// Lambda is an ordinary AWS Lambda function that knows nothing of perfkit. It stretches a key with PBKDF2.
package main

import (
	"crypto/pbkdf2"
	"crypto/sha256"

	"github.com/aws/aws-lambda-go/lambda"
)

type event struct {
	Phrase string `json:"phrase"`
	Rounds int    `json:"rounds"`
}

func stretch(e event) ([]byte, error) {
	return pbkdf2.Key(sha256.New, e.Phrase, []byte("salt for an example"), e.Rounds, sha256.Size)
}

func main() { lambda.Start(stretch) }
