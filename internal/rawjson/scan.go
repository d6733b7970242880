package rawjson

import (
	"encoding/binary"
	"math/bits"
	"strings"
)

// Each function here takes the offset at which something starts (RFC 8259) and returns the one after it, or invalid.

const (
	invalid  = -1
	maxDepth = 10_000 // as in encoding/json

	eachByte = 0x0101010101010101
	topBits  = 0x80 * eachByte
)

// at returns 0, which JSON cannot hold, outside data.
func at(data []byte, i int) byte {
	if uint(i) < uint(len(data)) {
		return data[i]
	}
	return 0
}

func space(data []byte, i int) int {
	for c := at(data, i); c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r'); c = at(data, i) {
		i++
	}
	return i
}

func value(data []byte, i, depth int) int {
	switch at(data, i) {
	case '"':
		return text(data, i)
	case '{':
		return object(data, i, depth+1, nil)
	case '[':
		return array(data, i, depth+1, nil)
	case 't':
		return word(data, i, "true")
	case 'f':
		return word(data, i, "false")
	case 'n':
		return word(data, i, "null")
	}
	return number(data, i)
}

func word(data []byte, i int, want string) int {
	if end := i + len(want); end <= len(data) && string(data[i:end]) == want {
		return end
	}
	return invalid
}

// object has member, if there is one, scan each value. The name is as it is written.
func object(data []byte, i, depth int, member func(name []byte, start int) int) int {
	if depth > maxDepth {
		return invalid
	}
	i = space(data, i+1)
	if at(data, i) == '}' {
		return i + 1
	}
	for at(data, i) == '"' {
		nameEnd := text(data, i)
		colon := space(data, nameEnd)
		if at(data, colon) != ':' {
			break
		}
		if start := space(data, colon+1); member != nil {
			i = member(data[i+1:nameEnd-1], start)
		} else {
			i = value(data, start, depth)
		}
		i = space(data, i)
		if at(data, i) == '}' {
			return i + 1
		} else if at(data, i) != ',' {
			break
		}
		i = space(data, i+1)
	}
	return invalid
}

// array adds each element to the list, if there is one.
func array(data []byte, i, depth int, list *[][]byte) int {
	if depth > maxDepth {
		return invalid
	}
	i = space(data, i+1)
	if at(data, i) == ']' {
		return i + 1
	}
	for {
		end := value(data, i, depth)
		if list != nil && end != invalid {
			*list = append(*list, data[i:end])
		}
		i = space(data, end)
		if at(data, i) == ']' {
			return i + 1
		} else if at(data, i) != ',' {
			return invalid
		}
		i = space(data, i+1)
	}
}

func text(data []byte, i int) int {
	for i++; ; {
		i = plainText(data, i)
		switch c := at(data, i); {
		case c == '"':
			return i + 1
		case c < ' ':
			return invalid
		case c != '\\':
			i++
		case strings.IndexByte(`"\/bfnrt`, at(data, i+1)) >= 0:
			i += 2
		case at(data, i+1) == 'u' && i+6 <= len(data) && strings.Trim(string(data[i+2:i+6]), hexDigits) == "":
			i += 6
		default:
			return invalid
		}
	}
}

const hexDigits = "0123456789abcdefABCDEF"

// plainText stops at a quote, a backslash or a control character, or in the last bytes of data. It tests eight
// bytes at once: subtracting n from each sets the top bit of the first that is below n.
func plainText(data []byte, i int) int {
	for ; i+8 <= len(data); i += 8 {
		w := binary.LittleEndian.Uint64(data[i : i+8])
		// Flipping one bit moves the quote to just above the control characters.
		if found := ((w ^ 0x02*eachByte - 0x21*eachByte) | (w ^ '\\'*eachByte - eachByte)) &^ w & topBits; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	return i
}

func number(data []byte, i int) int {
	if at(data, i) == '-' {
		i++
	}
	if at(data, i) == '0' {
		i++
	} else {
		i = digits(data, i)
	}
	if at(data, i) == '.' {
		i = digits(data, i+1)
	}
	if c := at(data, i); c != 'e' && c != 'E' {
		return i
	}
	if c := at(data, i+1); c == '+' || c == '-' {
		i++
	}
	return digits(data, i+1)
}

func digits(data []byte, start int) int {
	i := start
	for at(data, i)-'0' <= 9 {
		i++
	}
	if i == start {
		return invalid
	}
	return i
}
