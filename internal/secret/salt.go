package secret

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"sync"
)

// Salt returns what to hash together with a text whose digest is stored. If the text holds a secret, that
// is a random key which never leaves the user's configuration folder: the digest then still changes with
// the secret, but is of no use for testing guesses at it. For any other text it is empty.
func Salt(text string) string {
	if Mask(text) == text {
		return ""
	}
	return userKey()
}

// userKey lasts only as long as the process where it cannot be stored.
var userKey = sync.OnceValue(func() string {
	key := rand.Text()
	dir, err := os.UserConfigDir()
	if err != nil {
		return key
	}
	path := filepath.Join(dir, "perfkit", "fingerprint-key")
	if _, err := os.Stat(path); err != nil && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		// A link appears whole, and fails if another perfkit was first.
		draft := path + "-" + rand.Text()
		if os.WriteFile(draft, []byte(key), 0o600) == nil {
			_ = os.Link(draft, path)
		}
		_ = os.Remove(draft)
	}
	if stored, _ := os.ReadFile(path); len(stored) > 0 {
		return string(stored)
	}
	return key
})
