package ringfence

// Version is the release that this code is, or is on its way to.
const Version = "0.2.0"
