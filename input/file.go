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
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 { // files in /proc state no size
		return ReadAll(path, file, MaxPipeBytes)
	}
	return ReadAll(path, io.NewSectionReader(file, 0, info.Size()), MaxFileBytes)
}

// ReadAll is [io.ReadAll] for the file called name, which is refused if it has more bytes than the limit.
func ReadAll(name string, r io.Reader, limit int64) (data []byte, err error) {
	file, sized := r.(*io.SectionReader)
	switch {
	case !sized:
		data, err = io.ReadAll(io.LimitReader(r, limit+1))
	case file.Size() <= limit:
		data = make([]byte, file.Size())
		_, err = io.ReadFull(file, data)
	}
	if err != nil {
		return nil, Unreadable(name, err)
	}
	if int64(len(data)) > limit || sized && file.Size() > limit {
		return nil, At(name, 0, "it is larger than the limit of %d MiB", limit>>20)
	}
	return data, nil
}
