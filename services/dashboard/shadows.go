package dashboard

func (d *dashboard) shadowsPages() []*page { return nil }
