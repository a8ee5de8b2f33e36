// Package results holds what ringfence measures, as plain data that marshals to the JSON that the
// command prints. The functions of package ringfence return it.
package results
