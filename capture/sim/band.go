package sim

// bandPart is a scenario's [band] table.
type bandPart struct{}

func (p *bandPart) recordings(setup) ([]Recording, error) {
	if p == nil {
		return nil, nil
	}
	return nil, nil
}
