package intake

// RelayGroup is the consumer group that the relay adds to the user's topic.
const RelayGroup = group

// Relays reports whether the settings name a topic of the user's. A nil Intake has none.
func (in *Intake) Relays() bool { return in != nil && in.settings.Input.Topic != "" }
