package host

import "github.com/hark/hark/features/packet"

// Reflector names the UDP service that answers from a port and is known to be abused for reflection, or is empty.
func Reflector(port uint16) string {
	switch port {
	case 7, 17, 19:
		return "echo, QOTD or chargen"
	case 53:
		return "DNS"
	case 69:
		return "TFTP"
	case 111:
		return "portmap"
	case 123:
		return "NTP"
	case 137:
		return "NetBIOS"
	case 161:
		return "SNMP"
	case 177:
		return "XDMCP"
	case 389:
		return "CLDAP"
	case 427:
		return "SLP"
	case 500, 4500:
		return "ISAKMP"
	case 520:
		return "RIP"
	case 623:
		return "IPMI"
	case 1194:
		return "OpenVPN"
	case 1434:
		return "MSSQL"
	case 1701:
		return "L2TP"
	case 1900:
		return "SSDP"
	case 3283:
		return "Apple Remote Desktop"
	case 3389:
		return "RDP"
	case 3478:
		return "STUN"
	case 3702:
		return "WS-Discovery"
	case 5060:
		return "SIP"
	case 5093:
		return "Sentinel"
	case 5351:
		return "NAT-PMP"
	case 5353:
		return "mDNS"
	case 5683:
		return "CoAP"
	case 10001:
		return "Ubiquiti discovery"
	case 10074:
		return "TP-240"
	case 11211:
		return "memcached"
	case 27015, 27960:
		return "game server"
	case 30120:
		return "FiveM"
	case 32414:
		return "Plex"
	case 33848:
		return "Jenkins"
	case 37810:
		return "Dahua discovery"
	case 47808:
		return "BACnet"
	}
	return ""
}

// streams reports whether a service that is abused for reflection also carries tunnels, calls or games.
func streams(port uint16) bool {
	switch port {
	case 500, 1194, 1701, 3389, 3478, 4500, 5060, 27015, 27960, 30120:
		return true
	}
	return false
}

// collector reports whether a UDP port usually takes a steady stream that it need not answer.
func collector(port uint16) bool {
	switch port {
	case 162, 514, 1812, 1813, 2055, 2152, 4739, 4789, 5004, 5201, 5001, 5568, 6343, 6454, 8089, 8125, 9995, 9996, 12201, 25826, 51820:
		return true
	}
	return false
}

// deadUDP reports whether no UDP service is to be expected on a port, as on those that flood tools default to.
func deadUDP(port uint16) bool {
	switch port {
	case 53, 67, 68, 69, 88, 111, 123, 137, 138, 161, 162, 319, 320, 389, 443, 500, 514, 546, 547, 853:
		return false
	}
	return port < 1024 || port == 8080
}

func webPort(port uint16) bool {
	return port == 443 || port == 80 || port == 8080 || port == 8443 || port == 8000
}

// shellPort reports whether a port takes remote logins whose failures are not spelt out, so that each session counts.
func shellPort(port uint16) bool {
	switch port {
	case 22, 23, 445, 2222, 2323, 3389, 5900, 5901, 5902:
		return true
	}
	return false
}

// wormPort reports whether worms and scanners search for a port that ordinary clients use on few hosts.
func wormPort(port uint16) bool {
	switch port {
	case 19, 21, 26, 81, 102, 111, 135, 137, 139, 161, 389, 502, 554, 623, 1433, 1434, 1521, 1723, 1900, 2375, 3306, 5060, 5432,
		5555, 5683, 5985, 6379, 7547, 8081, 8291, 9200, 11211, 23231, 27017, 34567, 37215, 37777, 47808, 49152, 52869:
		return true
	}
	return shellPort(port)
}

// crowdPort reports whether ordinary clients, resolvers, mail servers or peers call many hosts on a port.
func crowdPort(port uint16) bool {
	switch port {
	case 25, 53, 80, 123, 443, 853, 993, 3074, 3478, 3479, 3480, 4001, 4662, 4672, 5222, 5223, 5228, 6346, 7680, 8333, 8621, 9000, 9001,
		9993, 16881, 18080, 19302, 22000, 22067, 30303, 41641, 51413:
		return true
	}
	return port >= 6881 && port <= 6999 || port >= 27000 && port <= 27100
}

// denial reports whether a server's payload refuses a login, in a protocol that says so in the clear.
func denial(port uint16, p *packet.Packet) bool {
	code := string(p.Head[:4])
	switch port {
	case 21, 2121:
		return code == "530 "
	case 25, 587:
		return code == "535 "
	case 110:
		return code == "-ERR"
	case 143: // a tag, then NO
		for i := 1; i+3 <= len(p.Head); i++ {
			if p.Head[i] == ' ' {
				return p.Head[i+1] == 'N' && p.Head[i+2] == 'O'
			}
		}
	case 1883: // CONNACK: bad credentials, or not authorised
		return code == "\x20\x02\x00\x04" || code == "\x20\x02\x00\x05"
	case 3306: // error 1045
		return string(p.Head[4:7]) == "\xff\x15\x04"
	case 5432: // an error response of severity FATAL
		return p.Head[0] == 'E' && string(p.Head[5:]) == "SFA"
	case 6379:
		return code == "-WRO"
	}
	return p.Web == packet.Unauthorized
}
