package sim

// trafficPart is a scenario's [traffic] table.
type trafficPart struct{}

func (p *trafficPart) recordings(setup) ([]Recording, error) {
	if p == nil {
		return nil, nil
	}
	return nil, nil
}
