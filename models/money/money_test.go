package money

import "testing"

func TestParseReadsMajorUnitsAndGuessesNothing(t *testing.T) {
	for _, c := range []struct{ amount, currency, want string }{
		{"49.9", "eur", "49.90 EUR"}, {" 1250 ", "USD", "1250.00 USD"}, {"0", "USD", "0.00 USD"},
		{"500.00", "JPY", "500 JPY"}, {"1.25", "KWD", "1.250 KWD"}, {"99999999999999", "CLF", "99999999999999.0000 CLF"},
		{"1,250", "USD", "1250.00 USD"}, {"$200", "CAD", "200.00 CAD"}, {"1.250,50 €", "", "1250.50 EUR"},
		{"1,250.50 EUR", "EUR", "1250.50 EUR"}, {"1.250", "KWD", "1.250 KWD"}, {"12,5", "EUR", "12.50 EUR"},
		{"1.250", "EUR", ""}, {"1,250", "KWD", ""}, {"$200", "EUR", ""}, {"$200", "", ""}, {"5 USD", "EUR", ""},
		{"1.255", "USD", ""}, {"1.5", "JPY", ""}, {"-1", "USD", ""}, {"", "USD", ""},
		{"1e3", "USD", ""}, {"1", "", ""}, {"1", "$", ""},
	} {
		got := ""
		if parsed, err := Parse(c.amount, c.currency); err == nil {
			got = parsed.String()
		}
		if got != c.want {
			t.Errorf("Parse(%q, %q) gives %q, want %q", c.amount, c.currency, got, c.want)
		}
	}
}

func TestParseReadsWhatPagesAndFormsWrite(t *testing.T) {
	for _, currency := range []string{"JPY", "EUR", "KWD", "CLF"} {
		for amount := int64(5); amount < 1e13; amount *= 5 {
			want := Money{currency, amount}
			for _, written := range []string{want.Grouped(), want.String(), want.Decimal()} {
				if got, err := Parse(written, currency); got != want {
					t.Errorf("Parse(%q) gives %v, %v", written, got, err)
				}
			}
		}
	}
	if got := (Money{"EUR", -123956789}).Grouped(); got != "−1,239,567.89 EUR" {
		t.Errorf("got %s", got)
	}
}

func TestMoneyHasItsCurrencysDecimalPlaces(t *testing.T) {
	for want, money := range map[string]Money{
		"49.90 EUR": {"EUR", 4990}, "-0.05 USD": {"USD", -5}, "4990 JPY": {"JPY", 4990}, "4.990 KWD": {"KWD", 4990},
	} {
		if got := money.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
