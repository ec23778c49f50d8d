package demo

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// choices are the texts that a value can take. In YAML they are a list, or a range such as "2.5 to 4 by 0.25",
// whose numbers get as many decimals as its step has.
type choices []string

func (c *choices) UnmarshalYAML(unmarshal func(any) error) error {
	var list []string
	if unmarshal(&list) != nil {
		var span string
		err := unmarshal(&span)
		if err != nil {
			return err
		}
		if list, err = expand(span); err != nil {
			return err
		}
	}
	if len(list) < 2 {
		return fmt.Errorf("%q leaves nothing to choose", list)
	}
	*c = list
	return nil
}

func expand(span string) ([]string, error) {
	var low, high, step float64
	if _, err := fmt.Sscanf(span, "%g to %g by %g", &low, &high, &step); err != nil || step <= 0 {
		return nil, fmt.Errorf("%q is not a range such as \"10 to 90 by 5\"", span)
	}
	_, decimals, _ := strings.Cut(span[strings.LastIndex(span, " "):], ".")
	var list []string
	for i := range int(math.Round((high-low)/step)) + 1 {
		list = append(list, strconv.FormatFloat(low+float64(i)*step, 'f', len(decimals), 64))
	}
	return list, nil
}
