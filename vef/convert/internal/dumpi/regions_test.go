package dumpi

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/vef/convert/internal/timeline"
)

// function writes the record of an entry or an exit, as dumpi2ascii does.
func function(side string, second int, key int64, label string) string {
	return strings.ReplaceAll(block(side, second, fmt.Sprintf("int fn=%d (\"%s\")", key, label)), "MPI_"+side, "Function_"+side)
}

func annotation(second int, key int64, text string) string {
	return function("enter", second, key, "ANNOTATION: "+text) + function("exit", second, key, "ANNOTATION: "+text)
}

const address = 0x55d0_0000_1000 // of main, in a position-independent program

var functionCalls = function("enter", 0, address, "main") + block("Init", 0, `string argv[1]=["a"]`) +
	annotation(1, 4096, "Set  Up") +
	function("enter", 2, address+16, "_Z5solvev") +
	annotation(3, 1, "a") + annotation(4, 2, `b="2")`) +
	function("exit", 5, address+16, "_Z5solvev") +
	annotation(6, 4097, "") +
	function("enter", 7, address+32, "(none)") + function("exit", 8, address+32, "(none)") +
	block("Finalize", 9) + function("exit", 9, address, "main")

func TestAnnotationsLastUntilTheNextOneInTheirFunction(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rank0.txt")
	writeFile(t, path, []byte(functionCalls))
	text, _, err := convert(t, path)
	if err != nil {
		t.Fatal(err)
	}
	got, err := timeline.Describe(t.Context(), text)
	want := strings.ReplaceAll(`1s Set  Up{ 1s solve{ 1s a{ 1s } b="2"){ 1s } } 1s } 1s 0x55d000001020{ 1s } 1s`, "1s", "+1000000000")
	if err != nil || got[0] != want {
		t.Errorf("%v\n got %s\nwant %s", err, got, want)
	}
	writeFile(t, path, []byte(strings.Replace(functionCalls, "fn=1 ", "fn=one ", 1)))
	if _, _, err := convert(t, path); err == nil || !strings.Contains(err.Error(), "rank0.txt:17: this Function_enter lacks its argument fn") {
		t.Errorf("got %v", err)
	}
}
