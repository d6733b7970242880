package input

import (
	"bytes"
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

// Limits of [ReadFile]. A pipe has a lower one, because its size shows only once it is in memory.
const (
	MaxFileBytes = 1 << 30
	MaxPipeBytes = 128 << 20
)

// ReadFile is [os.ReadFile] for a file that the user named.
func ReadFile(path string) ([]byte, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	limit, size := int64(MaxPipeBytes), int64(0)
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		limit, size = MaxFileBytes, info.Size()
	}
	var content bytes.Buffer
	if size <= limit {
		content.Grow(int(size) + bytes.MinRead)
		size, err = content.ReadFrom(io.LimitReader(file, limit))
	}
	if err != nil {
		return nil, Unreadable(path, err)
	}
	if more, _ := file.Read(make([]byte, 1)); more > 0 && size >= limit {
		return nil, At(path, 0, "it is larger than the limit of %d MiB", limit>>20)
	}
	return content.Bytes(), nil
}
