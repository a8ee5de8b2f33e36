package results

// Effort says what a search tried.
type Effort struct {
	Steps  int `json:"steps"`  // transitions of the world
	Cells  int `json:"cells"`  // distinct places that it pushed on from
	Guards int `json:"guards"` // outcomes of tests that it steered at
}
