package timer

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"syscall"
	"unsafe"
)

// stubCode points at the stub's instructions, which are fewer than this.
var stubCode *[256]byte

// loadStub puts the stub in a file in memory, which a killed timer cannot leave behind, and returns its path.
func loadStub() string {
	const memfdCreate, closeOnExec = 319, 1
	name := []byte("perfkit-stub\x00")
	fd, _, failure := syscall.Syscall(memfdCreate, uintptr(unsafe.Pointer(&name[0])), closeOnExec, 0)
	self, err := os.Readlink("/proc/self")
	if failure != 0 || err != nil {
		return ""
	}
	if _, err := syscall.Write(int(fd), stubProgram()); err != nil {
		return ""
	}
	return fmt.Sprintf("/proc/%s/fd/%d", self, fd)
}

// stubProgram returns the stub as an executable file: an ELF header, and one segment that holds the whole file.
func stubProgram() []byte {
	const (
		address, headerBytes, segmentBytes  = 0x400000, 64, 56
		executable, amd64, load, readAndRun = 2, 62, 1, 5
		length                              = headerBytes + segmentBytes + uint64(len(stubCode))
	)
	file := bytes.NewBufferString("\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00") // 64 bits, little-endian
	for _, fields := range []any{
		[]uint16{executable, amd64}, uint32(1),
		[]uint64{address + headerBytes + segmentBytes, headerBytes, 0}, uint32(0), // the entry, and where segments are listed
		[]uint16{headerBytes, segmentBytes, 1, 0, 0, 0},
		[]uint32{load, readAndRun}, []uint64{0, address, address, length, length, 4096},
		stubCode[:],
	} {
		_ = binary.Write(file, binary.LittleEndian, fields) // all have a fixed size
	}
	return file.Bytes()
}
