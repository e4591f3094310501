package history

// Again returns what the model still knows of a file on seeing it once more, now with this checksum.
// The lines that it read of another text no longer count.
func (s Seen) Again(sum string) Seen {
	if s.Sum != sum {
		return Seen{Sum: sum}
	}
	s.Stale = false
	return s
}
