package input

import (
	"io"
	"os"
)

// Opened hears of each file that [Open] opens. A program sets it once, before it reads.
var Opened = func(string) {}

// Open is [os.Open] for a file that the user named.
func Open(path string) (*os.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, Unreadable(path, err)
	}
	Opened(path)
	return file, nil
}

// ReadFile is [os.ReadFile] for a file that the user named.
func ReadFile(path string) ([]byte, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(file)
	if err != nil {
		return nil, Unreadable(path, err)
	}
	return data, nil
}
