package rdb

import "gridis/store/stream"

func (out *output) tokens(s *stream.Stream) {
	seconds, most := s.TokenLimits()
	producers := s.Producers()
	out.length(uint64(seconds))
	out.length(uint64(most))
	out.count(len(producers))
	for _, producer := range producers {
		out.string(producer)
		out.count(s.TokensOf(producer))
		for t := range s.Tokens(producer) {
			out.string(t.Name)
			out.id(t.ID)
		}
	}
	out.length(uint64(s.Idempotence().Added))
	out.length(uint64(s.Idempotence().Duplicates))
}

func (in *input) tokens(s *stream.Stream) {
	const most = 1 << 32
	i := stream.Idempotence{Seconds: int64(min(in.length(), most)), MaxTokens: int64(min(in.length(), most))}
	// Redis gives every stream these, and one that has only the usual ones can stay packed.
	if seconds, tokens := s.TokenLimits(); i.Seconds == seconds && i.MaxTokens == tokens {
		i = stream.Idempotence{}
	} else {
		s.SetIdempotence(i)
	}
	for range in.times {
		producer := in.string()
		for range in.times {
			t := stream.Token{Producer: producer, Name: in.string(), ID: in.id()}
			if _, known := s.Recall(producer, t.Name); in.require(!known, "a producer's ID is repeated") {
				s.PutToken(t)
			}
		}
	}
	i.Added, i.Duplicates = int64(in.length()), int64(in.length())
	if i != s.Idempotence() {
		s.SetIdempotence(i)
	}
}
