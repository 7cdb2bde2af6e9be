package sizes

import (
	"math"
	"os"
	"strings"
	"testing"
)

// A form is a file, in which a bar ends a line, and its mean in bytes.
type form struct {
	text    string
	mean    float64
	warning string // a piece of it; without it there must be none
}

func (c form) check(t *testing.T, opts Options) {
	t.Helper()
	d, err := parseFile(strings.ReplaceAll(c.text, "|", "\n"), "f", opts)
	if err != nil {
		t.Errorf("%q: %v", c.text, err)
	} else if math.Abs(d.Mean/c.mean-1) > 1e-9 || !strings.Contains(d.Warning, c.warning) || c.warning == "" && d.Warning != "" {
		t.Errorf("%q has the mean %v and the warning %q, want %v and %q", c.text, d.Mean, d.Warning, c.mean, c.warning)
	}
}

func TestCases(t *testing.T) {
	for name, c := range map[string]form{
		"kb.cdf.csv":        {mean: (5.5 + 505) / 2 * 1000},
		"pandas.cdf.csv":    {mean: (800 + 50750) / 2},
		"ends-near-one.cdf": {mean: (0.002*100 + 0.498*550 + 0.5004*5000) / 1.0004, warning: "f:3: the CDF passes 1 and reaches 1.0004"},
	} {
		text, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		c.text = string(text)
		c.check(t, Options{})
	}
}

// Half of the sizes lie from 1 to 10 units, and half from there to 1,000.
const (
	unitMean  = (5.5 + 505) / 2
	withComma = "|1,0|10,0.5|1000,1"
	withBlank = "|1 0|10 0.5|1000 1"
)

func TestUnitsInTitles(t *testing.T) {
	for title, bytes := range map[string]float64{
		"size": 1, "bytes": 1, "size_b": 1, "Packet size": 1, "pkt_len (bytes)": 1, "x": 1, "V1": 1,
		"size (KB)": 1e3, "size_kb": 1e3, "SIZE_KB": 1e3, "kilobytes": 1e3, "sizeKB": 1e3, "flowSizeInKBytes": 1e3,
		"size..kB.": 1e3, "size/kB": 1e3, "sizekb": 1e3, "KB": 1e3, "size (x1000 bytes)": 1e3, `"size, kB"`: 1e3,
		"Flow size [MB]": 1e6, "Size in megabytes": 1e6, "GB": 1e9, "size (KiB)": 1024, "flowMiB": 1 << 20,
		"size (bits)": 0.125, "size_kbit": 125, "Mbits": 125e3, "packets (1500 B)": 1500, "size (4KiB blocks)": 4096,
		"taille (ko)": 1e3, "Размер (КБ)": 1e3, "size (K)": 1e3, "size_k": 1e3, "size (kilo bytes)": 1e3, "size in k-bytes": 1e3,
		"size (packets of 1,460 bytes)": 1460,
	} {
		if strings.Contains(title, "1,460") {
			title = `"` + title + `"`
		}
		form{text: title + ",cdf" + withComma, mean: unitMean * bytes}.check(t, Options{})
		form{text: "# " + title + ",cdf" + withComma, mean: unitMean * bytes}.check(t, Options{})
		form{text: title + "\tcdf" + withBlank, mean: unitMean * bytes}.check(t, Options{})
	}
}

func TestUnitsElsewhere(t *testing.T) {
	for _, text := range []string{
		"size,cdf|KB," + withComma, "size,cdf|[kB],[-]" + withComma, "size,cdf|kB,fraction" + withComma,
		"size,cdf|kB,1" + withComma, "size cdf|(kB) (-)" + withBlank, "size (KB) cdf" + withBlank,
		"Flow size [kB] Cumulative probability" + withBlank, "#size_kb cdf" + withBlank, "Unit: kB" + withBlank, "# sizes in KB" + withBlank,
		"# unit: kB|size cdf" + withBlank, "size cdf # kB" + withBlank, "CDF of flow sizes in kB|x,y" + withComma,
		"Web search (kB),||size,cdf" + withComma, "# in units of 1000 bytes" + withBlank,
		"# sizes were in bytes|size_kb,cdf" + withComma, `"size (KB)" "cdf"` + withBlank,
		"1kB,0|10 KB,50%|1MB,100%", "1000 0|10K 0.5|1M 1", "1 kB 0 %|10 kB 50 %|1 MB 100 %", "kB,cdf|1,0|10,0.5|1MB,1",
	} {
		form{text: text, mean: unitMean * 1000}.check(t, Options{})
	}
	for _, c := range []form{
		{"# the mean size is 2 MB, on 10 Gb/s links" + withBlank, unitMean, ""},
		{"# Packet size CDF" + withBlank, unitMean, ""},
		{"# sizes in packets of 1500 bytes" + withBlank, unitMean * 1500, ""},
		{"# the paper from which we took this has its sizes in kB" + withBlank, unitMean * 1000, "f:1: this line is taken to say"},
		{"size (web),cdf" + withComma, unitMean, `f:1: "web" is no unit`},
		{"# the plot in the paper is in KB, converted to bytes" + withBlank, unitMean, ""},
		{"# sizes converted from packets to kB" + withBlank, unitMean * 1000, ""},
		{"1.5 0|10 1", 5.75, "f:1: the size 1.5 is read in bytes"},
		{"packets one cdf|1 1 0|10 1 0.5|1000 1 1", unitMean * 1460, ""},
		{"# bytes cdf|1 1 0|10 1 0.5|1000 1 1", unitMean, ""},
	} {
		c.check(t, Options{})
	}
}

func TestTheOptionWinsAloud(t *testing.T) {
	for _, c := range []form{
		{"size (KiB),cdf" + withComma, unitMean * 1024, ""},
		{"packets,cdf" + withComma, unitMean * 1024, ""},
		{"0.5 0|1.5 1", 1024, ""},
		{"size (MB),cdf" + withComma, unitMean * 1024, `f:1: "size (MB)" means units of 1000000 B, but size-unit is 1024 B`},
		{"1kB 0|3kB 1", 2000, `f:1: "1kB" has its own unit`},
	} {
		c.check(t, Options{Unit: 1024})
	}
}

func TestColumnsAndNumbers(t *testing.T) {
	const numbered = "|0,100,0.0|1,1500,0.5|2,100000,1.0"
	for _, text := range []string{
		numbered, "Unnamed: 0,size,cdf" + numbered, "index,x,y" + numbered, ",0,1" + numbered, "size,cdf" + numbered,
		"0,1|100,0.0|1500,0.5|100000,1.0", ",size,cdf|3,100,0|7,1500,0.5|9,100000,1", "2,100,0|0,1500,0.5|1,100000,1",
		",Unnamed: 0,size,cdf|0,0,100,0|1,1,1500,0.5|2,2,100000,1", "\tsize\tcdf|0\t100\t0|1\t1500\t0.5|2\t100000\t1",
		`"","size","cdf"|"1",100,0|"2",1500,0.5|"3",100000,1`, `"size" "cdf"|"1" 100 0|"2" 1500 0.5|"3" 100000 1`,
		`"1",100,0|"2",1500,0.5|"3",100000,1`, ",cdf|100,0|1500,0.5|100000,1",
		"cdf,size,|0,100,0|0.5,1500,1|1,100000,2", "cdf,size|0,100|0.5,1500|1,100000", "percentile bytes|0 100|50 1500|100 100000", "y,size|0,100|0.5,1500|1,100000",
		"size,pdf,cdf|100,0,0|1500,0.5,0.5|100000,0.5,1", "size,count,cdf|100,1,0|1500,1,0.5|100000,1,1",
		"size,cdf,ccdf|100,0,1|1500,0.5,0.5|100000,1,0", "name,size,cdf,note|a,100,0|a,1500,0.5,median|a,100000,1",
		"size,ccdf|100,1|1500,0.5|100000,0", "size,1-CDF (%)|100,100|1500,50|100000,0", "size,P(X>x)|100,1|1500,.5|100000,0",
		"size,CDF (%)|100,0|1500,50|100000,100", "100000 1|1500 0.5|100 0", "Hadoop sizes|100 0|1500 50|100000 100", "Figure 3|100 0|1500 50|100000 100",
		"size;cdf|100;0|1500;0,5|100000;1", "100;0|1.500;0,5|100.000;1", "100 0|1500 0,5|100000 1",
		`100,0|"1,500",50|"100,000",100`, "100 0|1,500 0.5|100,000 1", "100;0|1 500;0,5|100 000;1",
		",0|100,0|1500,0.5|100000,1", `"","x"|"0%",100|"50%",1500|"100%",100000`,
		"size,byte cdf,flow cdf|100,0,0|1500,0.01,0.5|100000,1,1", "packets,bytes,cdf|1,100,0|2,1500,0.5|69,100000,1",
		"┌───┬───┐|│ size │ cdf │|│ int64 │ double │|├───┼───┤|│ 100 │ 0 │|│ 1500 │ 0.5 │|│ 100000 │ 1 │|└───┴───┘",
		"kind,size,cdf|total,100,0|total,1500,0.5|total,100000,1",
		",,|,size,cdf,|,100,0,|,1500,0.5,|,100000,1,",
	} {
		form{text: text, mean: (800 + 50750) / 2}.check(t, Options{})
	}
	for _, c := range []form{
		{"1 1 0|2 1 0.5|3 1 1", 2 * 1460, ""},
		{"0,1,1,0|1,2,1,0.5|2,3,1,1", 2 * 1460, ""},
		{"1 5 0.5|2 8 0.8|3 10 1", (0.5 + 0.3*1.5 + 0.2*2.5) * 1460, "ns-2's packets"},
		{"1 1 0|10 2 0.5|1000 3 1", unitMean * 1460, "ns-2's packets"},
		{"1 1 0|10 10 0.5|1000 1000 1", unitMean * 1460, "ns-2's packets"},
		{"size,count|5000,10|1000,6|100,4|Total,20", 20 + 300 + 2500, "f:5: the lines from here on are taken for totals"},
		{"size,cdf" + withComma + "|mean,255||Source: SIGCOMM 2010|Read off the plot", unitMean, "f:5: the lines from"},
		{"size,cdf" + withComma + "|(3 rows)", unitMean, "f:5: the lines from"},
		{"Bin,Frequency,Cumulative %|1,0,0%|10,5,50%|1000,5,100%|More,0,100%", unitMean, "f:5: the lines from"},
		{"1 100 0|2 1500 0.5|3 100000 1", (800 + 50750) / 2, "taken for row numbers"},
		{"0 100|0.5 1500|1 100000", (800 + 50750) / 2, "the first is taken for the probabilities"},
		{"size,pmf|100,0.2|1000,0.3|5000,0.5", 20 + 300 + 2500, ""},
		{"size,count|5000,10|1000,6|100,4", 20 + 300 + 2500, ""},
		{"size,pdf|100,0|5000,1", 5000, ""},
	} {
		c.check(t, Options{})
	}
}

func TestCurvesReadOffAPlot(t *testing.T) {
	for _, c := range []form{
		{"100 0|300 0.498|500 0.996", 300, "f:3: the CDF ends at 0.996 and is scaled up to 1"},
		{"100 0|300 50.2|500 100.4", 300, "passes 100 and reaches 100.4"},
		{"100 -0.002|300 0.5|400 0.497|600 1", 0.5*200 + 0.5*500, "f:1: the curve falls a little"},
		{"100 0|300 0.5|298 0.75|500 1", 0.5*200 + 0.25*300 + 0.25*400, "f:3: the curve falls a little"},
		{"100 0|300 1.002|500 0.999", 200, "held level"},
		{"100 0|300 0.9999999", 200, ""},
	} {
		c.check(t, Options{})
	}
}

func TestWhatCannotBeKnownIsRefusedWithItsCause(t *testing.T) {
	for text, want := range map[string]string{
		"size (packets),cdf" + withComma:                `f:1: "size (packets)" counts packets, but not their bytes: set size-unit`,
		"size (# of pkts),cdf" + withComma:              "counts pkts",
		"# sizes in packets" + withBlank:                "f:1: \"sizes in packets\" counts packets",
		"size,cdf|MTUs," + withComma:                    "f:2: \"MTUs,\" counts mtus",
		"1 pkt,0|9 pkts,1":                              "f:1: \"1 pkt\" counts pkts",
		"size (Mb),cdf" + withComma:                     "may mean bits or bytes",
		"log10(size),cdf" + withComma:                   "logarithms",
		"FCT (ms),cdf" + withComma:                      "a time or a rate",
		"size (10^3 B),cdf" + withComma:                 "has a factor",
		"# sizes in kB, or else in MB" + withBlank:      "a second unit",
		"0.05 0|20 1":                                   "f:1: the size 0.05 is under one byte",
		"100 0.2|1000 0.3|5000 0.5":                     `f:3: the probabilities add up to 1, so they seem to be each size's own`,
		"size,p|100,60|1000,39|5000,1":                  `title their column "pmf"`,
		"100 1|1000 0.3|5000 0":                         "as those of a CCDF do",
		"100 100|1000 30|5000 1":                        "as those of a CCDF do",
		"size,ccdf" + withComma:                         "f:4: the CCDF ends at probability 1",
		"size,pdf" + withComma:                          "rises to 1 as a CDF does",
		"size,density|1,0.01|5,0.002":                   "or a density",
		"0 10|50 200|100 3000":                          "if the probabilities are in the first column",
		"3,100,0|7,1500,0.5|9,100000,1":                 "f:1: the sizes may be in the first column",
		"size,cdf_a,cdf_b|1,0,0|9,1,1":                  `f:1: the columns "cdf_a" and "cdf_b" are of one kind`,
		"100 0|300 1.02":                                "f:2: the CDF ends at probability 1.02, which passes 1",
		"100 0|300 0.99":                                "more than 0.5% short",
		"100 0|200 0.5|300 0.49|400 1":                  "f:3: the probability falls from 0.5 to 0.49",
		"10 0%|20 1%":                                   "ends at probability 0.01",
		"100 0|1,500 100":                               `f:2: "1,500" may have decimals or a separator of thousands`,
		"100;0|1.500;100":                               `f:2: "1.500" may have decimals`,
		"1O 0|20 1":                                     `f:1: "1O" must be a number`,
		"<10 0.1|20 1":                                  `f:1: "<10" must be a number`,
		"size,cdf|#N/A,0|20,1":                          `f:2: "#N/A" must be a number`,
		"size,cdf|10,#DIV/0!|20,1":                      `f:2: "#DIV/0!" must be a number`,
		"size,cdf|10,|20,1":                             "f:2: the line has only one number",
		"size,cdf|１０,0|20,1":                            `f:2: "１０" must be a number`,
		",size,cdf|0,10,about 0|1,20,1":                 `f:2: "about 0" must be a number`,
		"size,cumulative fraction of bytes" + withComma: "f:1: \"cumulative fraction of bytes\" is a share of the bytes",
		"size,count|1,5|10,5|100,5|More,3":              `f:5: "More" must be a number`,
		"1\ufffd000;0|2\ufffd000;1":                     "is not UTF-8",
		"size|100|200|300":                              "a list of samples",
	} {
		if d, err := parseFile(strings.ReplaceAll(text, "|", "\n"), "f", Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %+v, %v; want %s", text, d, err, want)
		}
	}
}

// The means are the sums of trapezoids that awk gives for these files, over their last probability.
func TestPublishedCurvesInUnstatedKilobytes(t *testing.T) {
	const folder = "../../../../shared/data/public/reported/netiken-parsimon-eval"
	if _, err := os.Stat(folder); err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("the shared data are not beside this checkout:", err)
	}
	for name, mean := range map[string]float64{"cachefollower-all-extract.csv": 617269.3, "webserver-all-extract.csv": 56760.7} {
		if _, err := Parse(name, folder, Options{}); err == nil || !strings.Contains(err.Error(), ":1: the size 0.0") {
			t.Errorf("%s without a unit gives %v", name, err)
		}
		d, err := Parse(name, folder, Options{Unit: 1000})
		if err != nil || math.Abs(d.Mean-mean) > 0.1 || !strings.Contains(d.Warning, "scaled") {
			t.Errorf("%s gives %+v, %v; want the mean %v", name, d, err, mean)
		}
	}
}
