package vanet

import (
	"errors"
	"fmt"
)

// Config is a scenario's [vanet] table. Lengths are in metres, speeds in m/s and times in seconds.
type Config struct {
	// Road is the length of the ring road.
	Road      float64
	Platoons  []Platoon `toml:"platoon"`
	Jammers   []Emitter `toml:"jammer"`
	Accidents []Emitter `toml:"interference"`
}

// Platoon is vehicles that drive in file, each listening to the beacons of its neighbour.
type Platoon struct {
	Vehicles int
	// At is where along the road the first starts. A negative Speed drives the other way.
	At, Speed float64
	// Gap is the mean distance between vehicles.
	Gap float64
}

// Emitter is a source of noise beside the road, or on it.
type Emitter struct {
	Start, Stop float64
	At, Speed   float64
	// Power is what it radiates into the channel, in dBm.
	Power float64
	// Duty is the share of beacons that one of its bursts meets; 0 stands for all.
	Duty float64
}

const (
	maxVehicles = 1000
	maxEmitters = 100
	maxSpeed    = 100
)

func within(value, low, high float64) bool { return value >= low && value <= high }

func (c *Config) check() error {
	if !within(c.Road, 100, 1e6) {
		return errors.New("road must be from 100 to 1,000,000 metres")
	}
	vehicles := 0
	for i, p := range c.Platoons {
		if p.Vehicles < 2 || p.Vehicles > maxVehicles || !within(p.Gap, 5, c.Road) || !c.holds(p.At, p.Speed) {
			return fmt.Errorf("platoon %d needs 2 or more vehicles, a gap of 5 m or more, a place on the road and a speed within ±%d", i+1, maxSpeed)
		}
		vehicles += p.Vehicles
	}
	if vehicles == 0 || vehicles > maxVehicles || len(c.Jammers)+len(c.Accidents) > maxEmitters {
		return fmt.Errorf("there must be a platoon, and at most %d vehicles and %d sources of noise", maxVehicles, maxEmitters)
	}
	return errors.Join(c.checkEmitters("jammer", c.Jammers), c.checkEmitters("interference", c.Accidents))
}

func (c *Config) holds(at, speed float64) bool {
	return within(at, -c.Road, c.Road) && within(speed, -maxSpeed, maxSpeed)
}

func (c *Config) checkEmitters(table string, emitters []Emitter) error {
	for i, e := range emitters {
		if !within(e.Start, 0, 1e8) || !(e.Stop > e.Start) || !within(e.Power, -50, 60) || !within(e.Duty, 0, 1) || !c.holds(e.At, e.Speed) {
			return fmt.Errorf("%s %d needs a start before its stop, a power from -50 to 60, a duty from 0 to 1, a place on the road and a speed within ±%d",
				table, i+1, maxSpeed)
		}
	}
	return nil
}
