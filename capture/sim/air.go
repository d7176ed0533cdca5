package sim

// airPart is a scenario's [air] table.
type airPart struct{}

func (p *airPart) recordings(setup) ([]Recording, error) {
	if p == nil {
		return nil, nil
	}
	return nil, nil
}
