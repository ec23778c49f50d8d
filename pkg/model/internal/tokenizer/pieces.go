package tokenizer

// pieces finds a vocabulary's ids. Nearly all keys hold no pointer, so the garbage collector, which
// runs many times a second under load, need not walk a hundred thousand strings each time.
type pieces struct {
	short map[shortPiece]int32
	long  map[string]int32
}

// shortPiece is a piece's bytes, padded with zeros, and then its length.
type shortPiece [20]byte

func shorten(piece []byte) (key shortPiece, ok bool) {
	if len(piece) >= len(key) {
		return key, false
	}
	key[len(key)-1] = byte(copy(key[:], piece))
	return key, true
}

func newPieces(size int) pieces {
	return pieces{short: make(map[shortPiece]int32, size), long: map[string]int32{}}
}

func (p pieces) add(piece string, id int32) {
	if key, ok := shorten([]byte(piece)); ok {
		p.short[key] = id
	} else {
		p.long[piece] = id
	}
}

func (p pieces) find(piece []byte) (id int32, found bool) {
	if key, ok := shorten(piece); ok {
		id, found = p.short[key]
	} else {
		id, found = p.long[string(piece)]
	}
	return id, found
}
