package syntax

// Forget makes the next parse start from nothing.
func Forget() { modules.items, readings.items = nil, nil }
