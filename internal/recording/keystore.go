package recording

import (
	"crypto/sha1"
	"encoding/binary"
)

// Keystore returns [Authority] as a Java trust store, in the JKS format that every Java reads.
func Keystore() ([]byte, error) {
	ca, err := authority()
	if err != nil {
		return nil, err
	}
	const magic, version, entries, trustedCertificate = 0xfeedfeed, 2, 1, 2
	be := binary.BigEndian
	text := func(b []byte, s string) []byte { return append(be.AppendUint16(b, uint16(len(s))), s...) }
	var b []byte
	for _, n := range []uint32{magic, version, entries, trustedCertificate} {
		b = be.AppendUint32(b, n)
	}
	b = text(be.AppendUint64(text(b, "reprise"), 0), "X.509") // an alias, a time and a type
	b = append(be.AppendUint32(b, uint32(len(ca.Certificate[0]))), ca.Certificate[0]...)

	// The checksum starts with Java's usual password, and words that the format fixes.
	var summed []byte
	for _, c := range "changeit" {
		summed = be.AppendUint16(summed, uint16(c))
	}
	sum := sha1.Sum(append(append(summed, "Mighty Aphrodite"...), b...))
	return append(b, sum[:]...), nil
}
