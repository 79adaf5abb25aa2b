package conf

// Admin is the settings of the HTTP port.
type Admin struct {
	AdminPort  int
	AdminBind  string
	AdminHosts string
	AdminTLS   bool
}

func (a *Admin) settings() []Setting {
	return []Setting{
		{Name: "admin-port", Scope: Startup, Default: "0", Value: integer{&a.AdminPort, 0, 65535},
			Help: "the HTTP port for health, metrics and the console; 0 is none"},
		{Name: "admin-bind", Scope: Startup, Default: "127.0.0.1", List: true, Value: text{&a.AdminBind},
			Help: "the addresses that it listens on, as for bind"},
		{Name: "admin-hosts", Scope: Startup, Value: text{&a.AdminHosts},
			Help: "the host names by which it may be reached, beside localhost and IP addresses"},
		{Name: "admin-tls", Scope: Startup, Default: "no", Switch: true, Value: yesNo{&a.AdminTLS},
			Help: "whether it speaks HTTPS, with tls-cert-file and tls-key-file; it asks for no client certificate"},
	}
}
