package words

import "strconv"

// RoundToDigits rounds value to a number of significant decimal digits.
func RoundToDigits(value float64, digits int) float64 {
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
	return value
}

// Significant prints value with a number of significant digits, or from 10,000 up as a whole number.
func Significant(value float64, digits int) string {
	if value >= 1e4 && value < 1e18 {
		return Whole(int64(value + 0.5))
	}
	return strconv.FormatFloat(RoundToDigits(value, digits), 'g', 6, 64)
}
