// Package pwnedrange speaks the password range API: the caller sends the first
// five hex digits of a hash, and gets the rest of every known hash that starts
// with them. See https://haveibeenpwned.com/API/v3#PwnedPasswords.
package pwnedrange

import (
	"crypto/rand"
	"crypto/sha1" //nolint:gosec // The protocol's hash; nothing is protected by it.
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"strconv"
	"strings"
	"unicode/utf16"

	"golang.org/x/crypto/md4" //nolint:gosec,staticcheck // NTLM is defined as MD4.
)

// Mode is the kind of hash.
type Mode string

// The kinds of hash.
const (
	SHA1 Mode = "sha1"
	NTLM Mode = "ntlm"
)

// Modes lists every kind of hash.
func Modes() []Mode { return []Mode{SHA1, NTLM} }

// ParseMode reads the mode parameter, where anything but "ntlm" means SHA-1.
func ParseMode(name string) Mode {
	if name == string(NTLM) {
		return NTLM
	}
	return SHA1
}

// Label is the mode's name in prose.
func (m Mode) Label() string {
	if m == NTLM {
		return "NTLM"
	}
	return "SHA-1"
}

// Size is the length of a hash in bytes.
func (m Mode) Size() int {
	if m == NTLM {
		return md4.Size
	}
	return sha1.Size
}

// SuffixDigits is how many hex digits of a hash follow its prefix.
func (m Mode) SuffixDigits() int { return 2*m.Size() - PrefixDigits }

// Sum hashes a password exactly as given: SHA-1 of UTF-8, or MD4 of UTF-16LE.
func (m Mode) Sum(password string) []byte {
	if m == SHA1 {
		sum := sha1.Sum([]byte(password)) //nolint:gosec // See the import.
		return sum[:]
	}
	wide := make([]byte, 0, 2*len(password))
	for _, unit := range utf16.Encode([]rune(password)) {
		wide = binary.LittleEndian.AppendUint16(wide, unit)
	}
	hash := md4.New() //nolint:gosec // See the import.
	hash.Write(wide)
	return hash.Sum(nil)
}

// The size of a prefix, and how many there are.
const (
	PrefixDigits = 5
	Prefixes     = 1 << (4 * PrefixDigits)
)

// The ways in which a prefix can be wrong.
var (
	ErrPrefixLength = errors.New("the hash prefix is not five characters long")
	ErrPrefixDigits = errors.New("the hash prefix is not hexadecimal")
)

// Prefix is the first twenty bits of a hash.
type Prefix uint32

// ParsePrefix reads five hex digits, in either case.
func ParsePrefix(text string) (Prefix, error) {
	if len(text) != PrefixDigits {
		return 0, ErrPrefixLength
	}
	value, err := strconv.ParseUint(text, 16, 4*PrefixDigits)
	if err != nil {
		return 0, ErrPrefixDigits
	}
	return Prefix(value), nil
}

// PrefixOf returns the prefix of a hash.
func PrefixOf(hash []byte) Prefix { return Prefix(binary.BigEndian.Uint32(hash) >> 12) }

// SuffixOf returns the rest of a hash, as it appears in a reply.
func SuffixOf(hash []byte) string { return strings.ToUpper(hex.EncodeToString(hash))[PrefixDigits:] }

func (p Prefix) String() string { return fmt.Sprintf("%05X", uint32(p)) }

// Pad adds lines with a count of 0 to a reply of so many lines, so that its
// length says little about its prefix. A short reply grows to between 800 and
// 1,000 lines; a longer one gains between 10 and 200.
func Pad(reply []byte, lines int, mode Mode) []byte {
	var seed [32]byte
	rand.Read(seed[:])
	random := mathrand.New(mathrand.NewChaCha8(seed)) //nolint:gosec // ChaCha8 with a secret seed is unpredictable.
	for range max(800-lines, 10) + random.IntN(191) {
		if len(reply) > 0 {
			reply = append(reply, "\r\n"...)
		}
		var bits uint64
		for digit := range mode.SuffixDigits() {
			if digit%16 == 0 {
				bits = random.Uint64()
			}
			reply = append(reply, "0123456789ABCDEF"[bits&0xF])
			bits >>= 4
		}
		reply = append(reply, ":0"...)
	}
	return reply
}
