package sim

// vanetPart is a scenario's [vanet] table.
type vanetPart struct{}

func (p *vanetPart) recordings(setup) ([]Recording, error) {
	if p == nil {
		return nil, nil
	}
	return nil, nil
}
