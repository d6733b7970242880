//go:build !(linux && amd64)

package timer

func loadStub() string { return "" }
