package packet

// Rows holds what a batch of records decodes to, in record order.
type Rows struct {
	Frames  []Frame
	Packets []Packet
}
