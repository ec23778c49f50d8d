package text_test

import (
	"strings"
	"testing"

	"plumbline/pkg/text"
)

const sample = `The Selvik ferry carries 240 passengers and 36 cars, and the crossing to the island takes about 50 minutes
in calm weather [1]. Dr. Ames, who has run the line since May 1998, said that "most travellers book ahead". Bicycles
travel free, and a kiosk on the upper deck sells coffee for $3.50. The harbour car park is locked overnight, so drivers
who come back on a late boat should ask the crew for a code before they leave the quay.

`

// BenchmarkScan runs each scanner on a short and a long text. Equal MB/s show that it is linear.
func BenchmarkScan(b *testing.B) {
	for _, scanner := range []struct {
		name string
		scan func(string) int
	}{
		{"sentences", func(s string) int { return len(text.SourceSentences(s)) }},
		{"quantities", func(s string) int { return len(text.Quantities(s)) }},
		{"citations", func(s string) int { return len(text.Citations(s)) }},
		{"links", func(s string) int { return len(text.Links(s)) }},
		{"language", func(s string) int { return len(text.Language(s)) }},
	} {
		for _, size := range []struct {
			name   string
			copies int
		}{{"short", 2}, {"long", 2000}} {
			b.Run(scanner.name+"/"+size.name, func(b *testing.B) {
				s := strings.Repeat(sample, size.copies)
				b.SetBytes(int64(len(s)))
				b.ReportAllocs()
				for b.Loop() {
					scanner.scan(s)
				}
			})
		}
	}
}
