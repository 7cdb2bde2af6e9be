package convert_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert"
)

// listFlows returns a trace's flows as SRC>DST:BYTES@TIME in the order of the list, with the hosts' names if they have
// any. It needs no replay, so times may be days apart.
func (r *result) listFlows() string {
	name := func(task int) string {
		if r.TaskNames != nil {
			return r.TaskNames[task]
		}
		return fmt.Sprint(task)
	}
	flows := make([]string, r.P2PSends)
	for records := must(vef.NewReader(strings.NewReader(r.text), "output")); ; {
		record, err := records.Read()
		if errors.Is(err, io.EOF) {
			return strings.Join(flows, " ")
		}
		must(0, err)
		flows[record.ID] = fmt.Sprintf("%s>%s:%d@%v", name(record.Task), name(record.Dst), record.Bytes, time.Duration(record.TimePS/1000))
	}
}

// checkFlows is scenario.check for listFlows. Warnings other than the expected one are allowed.
func checkFlows(t *testing.T, scenarios ...scenario) {
	t.Helper()
	for _, s := range scenarios {
		r, err := s.files.convert(t, s.opts)
		if err != nil {
			t.Errorf("%q\n%v", s.files["f"], err)
		} else if got := r.listFlows(); got != s.messages || !r.warns(s.warning) {
			t.Errorf("%q\n got %s with %q\nwant %s with %q", s.files["f"], got, r.Warnings, s.messages, s.warning)
		}
	}
}

// alike returns a scenario for each text, all with the same flows and warning. "\n" separates the lines of a text that
// has one, and else a bar.
func alike(flows, warning string, texts ...string) (all []scenario) {
	for _, text := range texts {
		s := scenario{files: one(text), messages: flows, warning: warning}
		if strings.Contains(text, "\n") {
			s.files = files{"f": text}
		}
		all = append(all, s)
	}
	return all
}

func TestReportedFlowFiles(t *testing.T) {
	const a, b = "192.0.2.1", "192.0.2.2"
	for name, s := range map[string]scenario{
		"csv-column-names.csv":      {messages: a + ">" + b + ":74@0s " + b + ">" + a + ":60@100ms"},
		"csv-date-times.csv":        {messages: a + ">" + b + ":1500@0s " + b + ">" + a + ":500@2s"},
		"csv-summary-rows.csv":      {messages: a + ">" + b + ":100@0s " + b + ">" + a + ":200@500ms", warning: "line 4: rows of totals or notes: 1"},
		"flows-other-layouts.csv":   {messages: "4>5:1000000@0s 5>4:2000@7µs", opts: convert.Options{Columns: "id,src,dst,bytes,time_ns"}},
		"ns3-rdma-flow-columns.txt": {messages: "2>1:5000000@0s 3>1:7000000@0s", warning: "1000 bytes"},
		"dates.csv":                 {messages: "10.0.0.1>10.0.0.2:1500@100µs"},
		"units-row.csv":             {messages: "0>1:1500000@0s"},
		"ip-port.csv":               {messages: "10.0.0.1>10.0.0.2:15@1µs 10.0.0.1>10.0.0.2:15@2µs", warning: "the 2 hosts"},
	} {
		s.files = files{"f": string(must(os.ReadFile("testdata/flows/" + name)))}
		checkFlows(t, s)
	}
}

const twoFlows = "0>1:1500@1µs 1>0:2000@3µs"

var shapeScenarios = slices.Concat(alike(twoFlows, "",
	"time,src,dst,size|us,,,kB|1,0,1,1.5|3,1,0,2",
	"time;src;dst;bytes|[µs];-;id;(kB)|1;0;1;1,5|3;1;0;2",
	"time,src,dst,size|microseconds,IPv4,IPv4,bytes|1,0,1,1500|3,1,0,2000|2 rows",
	",time_us,src,dst,bytes|0,1,0,1,1500|1,3,1,0,2000",
	"Unnamed: 0,index,TIMEUS,SRCID,DSTID,SIZEKB|7,7,1,0,1,1.5|8,8,3,1,0,2",
	"time,src,dst,size|us,,,B|1,0,1,1500|\ufefftime,src,dst,size|us,,,B|3,1,0,2000",
	"Flows of May|t/us,src,dst,size|1,0,1,1500||Flows of June|t/us,src,dst,size|3,1,0,2000",
	"# size, time, destination, source|t/us,src,dst,size|1,0,1,1500|# a, b, c, d, e|3,1,0,2000",
	"time (us) source destination bytes|1 0 1 1500|  3   1   0   2000",
	"# time_us src dst bytes|1 0 1 1.5 kB|# a comment|3 1 0 2000",
	"# time_us src dst bytes|7 1 0 1 1500|8 3 1 0 2000",
	"Start time (us)  Source host  Target host  Size|---------------  -----------  -----------  ----|1  0  1  1500|3  1  0  2000|Total 3500",
	"   time_us  src  dst  bytes|0        1    0    1   1500|1        3    1    0   2000",
	"time_us\t\tsrc\tdst\tbytes\tn|1\t0\t1\t1500\t\t7|3\t\t1\t0\t2000\t7",
	"## Flows\n\n| Time (µs) | Source | Destination | **Size** |\n|---:|:--|:-:|---|\n| 1 | 0 | 1 | 1.5 kB |\n| 3 | 1 | 0 | 2000 |\n| **Total** | | | 3500 |\n",
	" time_us | src | dst | bytes\n---------+-----+-----+------\n 1 | 0 | 1 | 1500\n 3 | 1 | 0 | 2000\n(2 rows)\n",
	"src_port,srcport,tcp.srcport,end_time,packets,size_pkts,duration,dst_port,src,dst,start_us,len|9,9,9,9,9,9,9,9,0,1,1,1500|9,9,9,9,9,9,9,9,1,0,3,2000",
	"length,time_us,start_us,src_id,src_name,dst_name,dst_id,bytes|9,9,1,0,a,b,1,1500|9,9,3,1,b,a,0,2000",
	"source,time_us,src_id,dest_id,total_bytes|a.log,1,0,1,1500|a.log,3,1,0,2000",
	"send_time_micros,src_gpu,dst_gpu,data size (kBytes)|1,0,1,1.5|3,1,0,2", "time_us,src,dst,kilobytes|1,0,1,1.5|3,1,0,2",
	"time_us,src_rack,dst_rack,total size,sender,receiver,len|1,7,7,9,0,1,1500|3,7,7,9,1,0,2000",
	"time_us,src,dst,bytes|1,0,1,1500.0000000000002  # first|3,1,0,2’000", "time_us src dst bytes|1 0 1 1500 # first|3 1 0 2000",
	"time,time_unit,src,dst,size,unit|1,us,0,1,1500,B|3000,ns,1,0,2,kB", "time,src,dst,size|Total,,,3.5|us,,,kB|1,0,1,1.5|3,1,0,2",
	"# sizes were in kB, times in ms|time_us,src,dst,bytes|1,0,1,1500|3,1,0,2000",
	// R's write.table and tibble, and the boxes of DuckDB and SQLite.
	`"time_us" "src" "dst" "bytes"|"4" 1 0 1 1500|"9" 3 1 0 2000`, `"time_us","src","dst","bytes"|"4",1,0,1,1500|"9",3,1,0,2000`,
	"time_us\tsrc\tdst\tbytes|1\t1\t0\t1\t1500|2\t3\t1\t0\t2000", "  time_us src dst bytes|  <dbl> <int> <int> <dbl>|1 1 0 1 1500|2 3 1 0 2000",
	"┌─┬─┬─┬─┐|│ time_us │ src │ dst │ bytes │|│ double │ int64 │ int64 │ int64 │|├─┼─┼─┼─┤|│ 1 │ 0 │ 1 │ 1500 │|│ 3 │ 1 │ 0 │ 2000 │|└─┴─┴─┴─┘",
), alike(twoFlows, `line 1 is taken to say that "size" is in kB`,
	"# times in us, sizes in kB|time,src,dst,size|1,0,1,1.5|3,1,0,2", "us,,,kB|time,src,dst,size|1,0,1,1.5|3,1,0,2",
), alike(twoFlows, "in powers of 1,000", "time_us,src,dst,size|1,0,1,1.5K|3,1,0,0.002 M"), alike("0>1:100@1s 1>2:200@2s 2>3:400@3s", "line 5: rows of totals or notes: 1",
	"time,src,dst,bytes|1,0,1,100|2,1,2,200|3,2,3,400|6.0,3.0,6.0,700.0",
	"time,src,dst,bytes,note|1,0,1,100,|2,1,2,200,|3,2,3,400,|6,3,6,700,Yhteensä",
), alike("0>1:100@0s 0>2:100@0s 0>3:200@0s", "", "time,src,dst,bytes|0,0,1,100|0,0,2,100|0,0,3,200"), alike("a>b:100@1s b>a:200@2s", "rows of totals or notes: 1",
	"time,src,dst,bytes|1,a,b,100|2,b,a,200|Total,,,300",
	"time,src,dst,bytes|1,a,b,100|2,b,a,200|3,ab,ba,300",
	"time,src,dst,bytes|1,a,b,100|2,b,a,200|NA,NA,NA,300",
	"src;dst;time;bytes|a;b;1;100|b;a;2;200|Gesamtergebnis;;;300",
	"time,src,dst,bytes|1,a,b,100|,,,100|2,b,a,200",
	"time,src,dst,bytes|1,a,b,100|2,b,a,200|,Total:,,300",
	"time,src,dst,bytes|1,a,b,100|2,b,a,200|3,TOTAL,,300",
	"time,src,dst,bytes|1,a,b,100|2,b,a,200|3,Total,All,300",
	"time,src,dst,bytes|1,a,b,100|2,b,a,200|Average,-,-,150",
	"time,src,dst,bytes|1,a,b,100|2,b,a,200|Total (2 flows),2,2,300",
	"id,time,src,dst,bytes|1,1,a,b,100|2,2,b,a,200|Sum,3,0,0,300",
	"src,dst,time,bytes|a,b,1,100|a Total,,,100|b,a,2,200",
	"src,dst,time,bytes|a,b,1,100|b,a,2,200|Exported by the monitor on 2025-03-04 10:00",
), alike("0>1:8@500ms", "has no header",
	"0.5,0,1,8", "0.5 0 1 8", "0,1,2,3|0.5,0,1,8",
), alike("max>sum:8@1s total>max:8@2s", "", "src,dst,time,bytes,note|max,sum,1,8,total|total,max,2,8,"),
	alike(twoFlows, "", "op,time_us,src,dst,bytes|max,1,0,1,1500|sum,3,1,0,2000"))

// The samples have the form of each tool's real output.
var toolScenarios = slices.Concat(
	alike("192.0.2.1>192.0.2.2:154@1.0001002s 2001:db8::1>2001:db8::2:72@2s 192.0.2.1>192.0.2.3:82@3s", "packets that are not IP",
		"frame.time_delta\tframe.time_relative\teth.src\teth.dst\tip.src\tip.dst\tipv6.src\tipv6.dst\ttcp.srcport\tip.len\tframe.len|"+
			"0\t0.000000000\t02:00:00:00:00:01\tff:ff:ff:ff:ff:ff\t\t\t\t\t\t\t42|"+
			"1\t1.000100200\t02:00:00:00:00:01\t02:00:00:00:00:02\t192.0.2.1\t192.0.2.2\t\t\t40000\t140\t154|"+
			"1\t2.000000000\t02:00:00:00:00:01\t02:00:00:00:00:02\t\t\t2001:db8::1\t2001:db8::2\t\t\t72|"+
			"1\t3.000000000\t02:00:00:00:00:01\t02:00:00:00:00:02\t192.0.2.1,10.0.0.1\t192.0.2.3,10.0.0.2\t\t\t\t68,48\t82"),
	alike("192.0.2.1>192.0.2.2:154@100.2µs 192.0.2.1>192.0.2.3:182@2s", "",
		"frame.time,ip.src,ip.dst,frame.len|Mar  4, 2025 11:00:00.000000000 CET,,,42|Mar  4, 2025 11:00:01.000100200 CET,192.0.2.1,192.0.2.2,154|"+
			"Mar  4, 2025 11:00:03.000000000 CET,192.0.2.1,10.0.0.1,192.0.2.3,10.0.0.2,182",
		"frame.time_epoch\tip.src\tip.dst\tip.len|1741082401.000100200\t192.0.2.1\t192.0.2.2\t154|1741082403.000000000\t192.0.2.1,10.0.0.1\t192.0.2.3,10.0.0.2\t182,162",
		`_ws.col.Time,_ws.col.Source,_ws.col.Destination,_ws.col.Length|"0.000100200","192.0.2.1","192.0.2.2","154"|"2.0","192.0.2.1","192.0.2.3","182"`,
		"_ws.col.cls_time\t_ws.col.def_src\t_ws.col.def_dst\t_ws.col.packet_length|0.0001002\t192.0.2.1\t192.0.2.2\t154|2\t192.0.2.1\t192.0.2.3\t182",
		"frame.time_relative;ip.src;ip.dst;frame.len|'0.000100200';'192.0.2.1';'192.0.2.2';'154'|'2.0';'192.0.2.1,10.0.0.1';'192.0.2.3,10.0.0.2';'182'",
		"0.000000000\t\t\t42|0.000100200\t192.0.2.1\t192.0.2.2\t154|2.000000000\t192.0.2.1\t192.0.2.3\t182"),
	alike("10.0.0.1>10.0.0.2:100@0s 10.0.0.2>10.0.0.1:2000@0s 10.0.0.3>10.0.0.1:50@2s", "back, which start together",
		`"Address A","Port A","Address B","Port B","Packets","Bytes","Packets A → B","Bytes A → B","Packets B → A","Bytes B → A","Rel Start","Duration"|`+
			`"10.0.0.1",4000,"10.0.0.2",80,3,2100,1,100,2,"2 kB",0,1.5|"10.0.0.1",4001,"10.0.0.3",80,1,50,0,0,1,50,2,0`,
		"#separator \\x09|#set_separator\t,|#fields\tts\tuid\tid.orig_h\tid.orig_p\tid.resp_h\tid.resp_p\torig_bytes\tresp_bytes\torig_ip_bytes\tresp_ip_bytes|"+
			"#types\ttime\tstring\taddr\tport\taddr\tport\tcount\tcount\tcount\tcount|1741082400.000000\tC1\t10.0.0.1\t4000\t10.0.0.2\t80\t100\t2000\t140\t2080|"+
			"1741082401.000000\tC2\t10.0.0.1\t4000\t10.0.0.2\t81\t-\t-\t40\t0|1741082402.000000\tC3\t10.0.0.3\t4000\t10.0.0.1\t80\t50\t0\t90\t0|#close\t2025-03-04-11-00-00",
		"ts,te,td,sa,da,sp,dp,pr,ipkt,ibyt,opkt,obyt,in,out|2025-03-04 10:00:00,2025-03-04 10:00:09,9.000,10.0.0.1,10.0.0.2,4000,80,TCP,1,100,2,2000,0,0|"+
			"2025-03-04 10:00:02,2025-03-04 10:00:02,0.000,10.0.0.3,10.0.0.1,4000,80,UDP,1,50,0,0,0,0|Summary|flows,bytes,packets,avg_bps,avg_pps,avg_bpp|2,2150,4,1911,0,537",
		`TimeGenerated [UTC],FlowStartTime [UTC],FlowEndTime [UTC],SrcIp,DestIp,DestPort,FlowStatus,BytesDestToSrc,BytesSrcToDest,SrcPublicIps`+"\n"+
			`"3/4/2025, 1:10:00.000 PM","3/4/2025, 12:59:59.000 PM","3/4/2025, 1:05:00.000 PM",10.0.0.1,10.0.0.2,80,Allowed,2000,100,`+"\n"+
			`"3/4/2025, 1:10:00.000 PM","3/4/2025, 1:00:00.000 PM","3/4/2025, 1:05:00.000 PM",10.0.0.9,10.0.0.2,22,Denied,0,60,`+"\n"+
			`"3/4/2025, 1:10:00.000 PM","3/4/2025, 1:00:01.000 PM","3/4/2025, 1:05:00.000 PM",,10.0.0.1,80,Allowed,0,50,10.0.0.3|1|0|1|0|50|0`,
		"FlowStartTime_t,SrcIP_s,DestIP_s,DestPort_d,InboundBytes_d,OutboundBytes_d|2025-03-04T10:00:00Z,10.0.0.1,10.0.0.2,80,2000,100|2025-03-04T10:00:02Z,10.0.0.3,10.0.0.1,80,,50"),
	alike("10.0.0.1>10.0.0.2:100@0s 10.0.0.2>10.0.0.1:2000@2s", "",
		"firstSeen,duration,proto,srcAddr,srcPort,dstAddr,dstPort,packets,bytes,flows|2025-03-04 10:00:00.000,1.0,6,10.0.0.1,4000,10.0.0.2,80,1,100,1|"+
			"2025-03-04 10:00:02.000,1.0,6,10.0.0.2,80,10.0.0.1,4000,2,2000,1",
		"Date first seen    Src IP Addr   Dst IP Addr    Bytes|2025-03-04 10:00:00.000,  10.0.0.1,  10.0.0.2,  100|2025-03-04 10:00:02.000,  10.0.0.2,  10.0.0.1,  2000|"+
			"Summary: total flows: 2, total bytes: 2100|Time window: 2025-03-04 10:00:00 - 2025-03-04 10:00:02|Sys: 0.0010s User: 0.0010s Wall: 0.0002s",
		"flowStartMilliseconds,sourceIPv4Address,destinationIPv4Address,packetDeltaCount,octetDeltaCount|1741082400000,10.0.0.1,10.0.0.2,1,100|1741082402000,10.0.0.2,10.0.0.1,2,2000"),
	alike("10.0.0.1>10.0.0.2:100@0s 10.0.0.2>10.0.0.1:2000@2s", "their other end has logged too: 1",
		awsRecords, "version account-id interface-id srcaddr dstaddr srcport dstport protocol packets bytes start end action log-status|"+awsRecords,
		"timestamp,message|1741082460000,"+strings.ReplaceAll(awsRecords, "|", "|1741082460000,"),
		"2025-03-04T10:01:00.000Z "+strings.ReplaceAll(awsRecords, "|", "|2025-03-04T10:01:00.000Z "),
		"jsonPayload.bytes_sent,jsonPayload.connection.dest_ip,jsonPayload.connection.dest_port,jsonPayload.connection.src_ip,jsonPayload.connection.src_port,"+
			"jsonPayload.end_time,jsonPayload.reporter,jsonPayload.src_instance.vm_name,jsonPayload.start_time,receiveTimestamp,timestamp|"+
			"100,10.0.0.2,80,10.0.0.1,4000,2025-03-04T10:00:05Z,SRC,a,2025-03-04T10:00:00Z,2025-03-04T10:00:20Z,2025-03-04T10:00:19Z|"+
			"100,10.0.0.2,80,10.0.0.1,4000,2025-03-04T10:00:05Z,DEST,a,2025-03-04T10:00:00Z,2025-03-04T10:00:20Z,2025-03-04T10:00:19Z|"+
			"2000,10.0.0.1,4000,10.0.0.2,80,2025-03-04T10:00:05Z,DEST,b,2025-03-04T10:00:02Z,2025-03-04T10:00:20Z,2025-03-04T10:00:19Z"),
	alike("10.0.0.1>10.0.0.2:100@0s 10.0.0.2>10.0.0.1:2000@2s", "NODATA and SKIPDATA: 2", awsRecords),
	alike("10.0.0.1>10.0.0.2:100@0s 10.0.0.2>10.0.0.1:2000@2s", "line 4: flows that a firewall has rejected: 1", awsRecords),
)

const awsRecords = "2 111122223333 eni-0a - - - - - - - 1741082340 1741082400 - NODATA|" +
	"2 111122223333 eni-0a 10.0.0.1 10.0.0.2 4000 80 6 1 100 1741082400 1741082460 ACCEPT OK|" +
	"2 111122223333 eni-0b 10.0.0.1 10.0.0.2 4000 80 6 1 100 1741082401 1741082460 ACCEPT OK|" +
	"2 111122223333 eni-0a 10.0.0.9 10.0.0.1 4000 22 6 1 60 1741082401 1741082460 REJECT OK|" +
	"2 111122223333 eni-0a 10.0.0.2 10.0.0.1 80 4000 6 2 2000 1741082402 1741082460 ACCEPT OK|" +
	"2 111122223333 eni-0b - - - - - - - 1741082460 1741082520 - SKIPDATA"

var dateScenarios = func() (all []scenario) {
	// The second time of each pair is 2.5 s after the first.
	for _, pair := range []string{
		"2025-03-04T10:00:00Z;2025-03-04T11:00:02.5+01:00", "2025-03-04 10:00:00 -0530;2025-03-04 15:30:02,5 UTC",
		"2024-02-29 23:59:59;2024-03-01 00:00:01.500000000", "20250304T100000Z;20250304T100002.5Z", "2025/3/4;2025/3/4 0:00:02.5",
		"2025-03-04 10:00:00 +0100 CET;2025-03-04 11:00:02.5 +0200 CEST", "1969-12-31 23:59:59;1970-01-01 00:00:01.5",
		"Mar  4, 2025 10:00:00.000000000 W. Europe Standard Time;Mar  4, 2025 10:00:02.500000000 W. Europe Standard Time",
		"Tue, 04 Mar 2025 10:00:00 GMT;Tue Mar  4 10:00:02.5 UTC 2025", "04-MAR-25 10:00;4 March 2025 10:00:02.5",
		"04/Mar/2025:10:00:00 +0000;04/Mar/2025:10:00:02.5 +0000", "04.03.2025 23:59:59;05.03.2025 00:00:01,5",
		"3/4/2025 11:59:59 AM;3/4/2025 12:00:01.5 PM", "3/12/25 11:59:59 pm;3/13/25 12:00:01.5 am", "12/03/2025 23:59:59;13/03/2025 00:00:01.5",
		"2025/3/4 10:00:00;2025/3/4 10:00:02.5", "4. 3. 2025 10:00:00;2025. 03. 04. 10:00:02,5", "Mar  4 23:59:59;Mar  5 00:00:01.5",
		"4.3.2025 10.00.00;04-MAR-25 10.00.02.500000 AM", "2025-03-04T10:00:00+01:00[Europe/Paris];2025-03-04T09:00:02.5Z",
		"9:59:59;10:00:01.5", "23:59:59;00:00:01.5", "0 days 23:59:59;1 days 00:00:01.500000",
		"1741082400;1741082402.5", "1741082400000;1741082402500", "1741082400000000;1741082402500000", "1741082400000000000;1.7410824025E+18",
	} {
		first, second, _ := strings.Cut(pair, ";")
		all = append(all, alike("0>1:8@0s 1>0:8@2.5s", "", "time\tsrc\tdst\tbytes|"+first+"\t0\t1\t8|"+second+"\t1\t0\t8")...)
	}
	const twoDays = "|03/04/2025 10:00,0,1,8|04/04/2025 10:00,1,0,8"
	return slices.Concat(all, alike("0>1:8@0s 1>0:8@24h0m0s", "",
		"End date,Date,Time,src,dst,bytes|2025-03-09,2025-03-04,10:00,0,1,8|2025-03-09,2025-03-05 00:00:00,10:00,1,0,8",
		"Day,Time (CET),src,dst,bytes|2025-03-04,10:00,0,1,8|2025-03-05,10:00,1,0,8",
		"date time src dst bytes|2025-03-04 10:00:00 0 1 8|2025-03-05 10:00:00 1 0 8",
		"time src dst bytes|2025-03-04 10:00:00 0 -> 1 8|2025-03-05 10:00:00 1 -> 0 8",
		"time,src,dst,size|ISO 8601,,,B|2025-03-04,0,1,8|2025-03-05,1,0,8",
		"date,src,dst,bytes|2025-03-04,0,1,8|2025-03-05,1,0,8",
		"Date (dd/mm/yyyy),src,dst,bytes"+twoDays,
	), []scenario{
		{files: one("time,src,dst,bytes|03/04/2025,0,1,8|03/06/2025,1,0,8"), opts: convert.Options{DateOrder: "mdy"}, messages: "0>1:8@0s 1>0:8@48h0m0s"},
	}, alike("0>1:8@1ns 0>1:8@2s 0>1:8@999ms 0>1:8@3s", "pass midnight",
		"time,src,dst,bytes|23:59:59.000000001,0,1,8|00:00:01,0,1,8|23:59:59.999,0,1,8|00:00:02,0,1,8"))
}()

var hostScenarios = func() (all []scenario) {
	for cells, hosts := range map[string]string{
		"10.0.0.1:443,10.0.0.2:https": "10.0.0.1>10.0.0.2", "10.0.0.1.443,10.0.0.2.http:": "10.0.0.1>10.0.0.2",
		"[::1]:443,[2001:DB8:0::2]": "::1>2001:db8::2", "2001:db8::1.443,::ffff:10.0.0.1": "2001:db8::1>10.0.0.1",
		"2001:db8::1:443,2001:db8::1:444": "2001:db8::1:443>2001:db8::1:444", "web:80,db.example.org:5432": "web>db.example.org",
		"10.0.0.1#53,10.0.0.2(80)": "10.0.0.1>10.0.0.2", "10.0.0.1/443,tcp://10.0.0.2:80": "10.0.0.1>10.0.0.2",
		`/10.0.0.1:443,"('10.0.0.2', 80)"`: "10.0.0.1>10.0.0.2", "web:https,db:50000": "web>db", "10.0.0.1/gpu0,10.0.0.1/gpu1": "10.0.0.1/gpu0>10.0.0.1/gpu1",
		"02:00:00:00:00:01,02:00:00:00:00:02": "02:00:00:00:00:01>02:00:00:00:00:02", "gpu:0,gpu:1": "gpu:0>gpu:1", "gpu:1,gpu:22": "gpu:1>gpu:22", "node.1,1.2.3.4.5.6": "node.1>1.2.3.4.5.6",
	} {
		all = append(all, alike(hosts+":8@0s", "", "time,src,dst,bytes|0,"+cells+",8")...)
	}
	return all
}()

var columnScenarios = func() (all []scenario) {
	const bare, titled = "7,0,1,1500,1,,|8,1,0,2000,3,,", "Run 7|Nr;From Node;To Node;Sent (kB);When (us)|7;0;1;1,5;1|8;1;0;2;3"
	for _, c := range [][2]string{
		{"id,src,dst,bytes,time_us", bare}, {"_, from, to, size, start (us), _, _", bare}, {",src,dst,size,timeUs", bare},
		{"time_us=5,src=2,dst=3,size=4", bare}, {"_,src,dst,bytes,time_us", "# run 7 of 9|" + strings.ReplaceAll(bare, ",", " ")},
		{"_,src,dst,bytes,time_us", ",0,1,2,3|0,0,1,1500,1|1,1,0,2000,3"},
		{"_,src,dst,size,time", titled}, {"time=5,src=2,dst=3,size=4", titled}, {"src=From Node,dst=to_node,size=Sent,time=When (us)", titled},
		{"size=4,time=when", titled}, {"src,dst,size,time", "a,b,c,d|,,kB,us|0,1,1.5,1|1,0,2,3"},
		{"_,src,dst,size,time", "n a b sent (kB) when (us)|7 0 1 1.5 1|8 1 0 2 3"},
		{"time_us src dst bytes", "1,0,1,1500|3,1,0,2000"}, {"_;src;dst;bytes;time_us", bare}, {"time_us:5,src:2,dst:3,size:4", bare},
		{"time_us=5 src=2 dst=3 size=4", bare}, {"When=time,Sent=bytes", titled}, {"5,2,3,4", titled}, {"When,From Node,To Node,Sent", titled},
		{"time,src,dst,bytes", "id,time (us),dst,src,bytes|0,1,1,0,1500|1,3,0,1,2000"}, {"size=KBytes", "time_us,src,dst,KBytes|1,0,1,1.5|3,1,0,2"},
		{"src=dst,dst=src", "time_us,src,dst,bytes|1,1,0,1500|3,0,1,2000"},
		{"bytes=bytes_out,reply=bytes_in", "time_us,src,dst,bytes_in,bytes_out|1,0,1,0,1500|3,0,1,2000,0"},
	} {
		all = append(all, scenario{files: one(c[1]), opts: convert.Options{Columns: c[0]}, messages: twoFlows})
	}
	return append(all, scenario{
		files: files{"README": "Two flows.", "a.csv": one(bare)["f"]}, messages: twoFlows,
		opts: convert.Options{Columns: "_,src,dst,size,time", TimeUnit: "us"},
	})
}()

var tableScenarios = slices.Concat(shapeScenarios, toolScenarios, dateScenarios, hostScenarios, columnScenarios)

func TestTables(t *testing.T) { checkFlows(t, tableScenarios...) }

func TestAFractionOfAByteIsCounted(t *testing.T) {
	checkFlows(t, alike("0>1:1485@0s 0>1:1100@0s", "which are rounded: 1", "time,src,dst,size|0,0,1,1.45 KiB|0,0,1,1.1 kB")...)
}

func TestTheDateOrderIsTakenFromTheWholeFile(t *testing.T) {
	text := "time,src,dst,bytes|11/03/2025 10:00,0,1,8|" + strings.Repeat("12/03/2025 10:00,0,1,8|", 10_000) + "13/03/2025 10:00,1,0,8"
	if got := must(one(text).convert(t, convert.Options{})).listFlows(); !strings.HasSuffix(got, "0>1:8@24h0m0s 1>0:8@48h0m0s") {
		t.Error(got[len(got)-50:])
	}
}

func TestTableRefusals(t *testing.T) {
	const header, dated = "time,src,dst,bytes|", "time,src,dst,bytes|2025-03-04 10:00:00,0,1,8|"
	for text, want := range map[string]string{
		header + "1,a,b,8|2,a,,8":       "in:3: the row has no destination",
		header + "1,a,b,8|,a,b,8":       "in:3: the row has no time",
		header + "1,a,b,8|2,a,b,":       "in:3: the row has no bytes",
		header + "1,a,b,8|2,N/A,b,8":    `in:3: the row has no source, but "N/A"`,
		header + "1,a,b,8|2,max,,8":     "in:3: the row has no destination",
		header + "1,a,b,8|2.5":          "in:3: the row has no source",
		header + "1,a,b,8|2;a;b;8":      "in:3: the row has no source",
		header + "1,a,b,8|soon,a,b,8":   `in:3: the time is "soon"`,
		header + "1,a,b,8|...,...,...,": "in:3: the row has no bytes",
		header + "Total,,,8":            "in has no flows (skipped, first in line 2: rows of totals or notes: 1)",
		"src,dst,time,bytes|a,b,1,8|a":  "in:3: the row has no time",
		"src,dst,time,bytes|max,b,,8":   "in:2: the row has no time",

		"time,src,dst,bytes,note|1,a,,8,max size":       "in:2: the row has no destination",
		header + "1,0,1,1,500|2,1,0,2,000":              "in:2: the row has 5 cells",
		"day,src,dst,bytes|1,0,1,8":                     "no column for the time",
		"time src dst bytes n|1 0 1 8 9|2 1 8 9":        "in:3: the row has 4 cells, but the table 5 columns",
		header + "1,a,b,8|time,dst,src,bytes|1,a,b,8":   "in:3: a header follows that differs",
		header + "us,,,B|1,a,b,8|" + header + "ms,,,kB": `in:5: the row "ms kB" has units`,
		header + "min,,,kB|1,0,1,8":                     `in:2: the unit of the time is "min"`,
		header + "us\x00,,,kB|1,0,1,8":                  `in:2: the unit of the time is "us\x00"`,
		header + "hours,,,|1,0,1,8":                     `in:2: the unit of the time is "hours"`,
		header + "us,,,1000 B|1,0,1,8":                  `in:2: the unit of the bytes is "1000 B"`,
		header + ",,,packets|1,0,1,8":                   `in:2: the unit of the bytes is "packets"`,
		"time (ms),src,dst,bytes|us,,,B|1,0,1,8":        "both in ms and in us",
		"time_s,time_us,src,dst,bytes|1,5,0,1,8":        `in:1: both "time_s" and "time_us" may be the time: choose with --columns time=1 or --columns time=2`,
		"time,src,src,dst,bytes|1,5,0,1,8":              "may be the source",
		"time,src,dst,bytes_in,bytes_out|1,0,1,8,9":     `beside "bytes_out", it is not clear that "bytes_in"`,
		"time,src,dst,packets,packet_size|1,0,1,8,9":    `beside "packets"`,
		"time,src_port,dst,bytes|1,0,1,8":               "no column for the source",
		"end_time,src,dst,bytes|1,0,1,8":                "no column for the time",
		"ts,sa,da,ibyt,obyt,in|1,a,b,8,0,0|2,a,b":       "in:3: the row has no bytes",
		"0,1,100000,5|1,0,2000,7":                       "its third column looks like sizes",
		"0,1,150,0.5":                                   `the size is "0.5", but must be from 0 to 2^50 whole bytes, or a number with a unit such as kB or MiB: correct it; without a header`,
		"frame.time_relative,ip.src,ip.dst,udp.srcport,udp.dstport,frame.len|0,10.0.0.1,10.0.0.3,10.0.0.2,10.0.0.4,1,2,3,4,99": "-E occurrence=f",

		dated + "2025-02-30 10:00:00,0,1,8":         `in:3: the time is "2025-02-30 10:00:00", but "2025-02-30" is no valid day`,
		dated + "2025-03-04 25:00:00,0,1,8":         `in:3: the time is "2025-03-04 25:00:00", but it is no valid date`,
		dated + "2025-03-04 10:00:00 CET,0,1,8":     "its time zone is not that of the rows before it",
		dated + "10:00:01,0,1,8":                    "some times have a day and others none",
		dated + "5,0,1,8":                           `the time is "5"`,
		header + "5,0,1,8|10:00:01,0,1,8":           `the time is "10:00:01", but those before it are numbers`,
		"timestamp,src,dst,bytes|45720.41667,0,1,8": "may be a spreadsheet's count of days",
		header + "00:01.5,0,1,8":                    "it has no hours",
		header + "21:00,0,1,8|03:00,0,1,8":          "or on the next day",

		header + "03/04/2025,0,1,8|04/04/2025,0,1,8": `in:3: in the dates "03/04/2025" and "04/04/2025", the day or the month may come first: give --date-order`,
		header + "13/04/2025,0,1,8|04/14/2025,0,1,8": `in:3: the time is "04/14/2025", but the dates are read in the order dmy`,
	} {
		checkRefused(t, "", map[string]files{want: one(text)})
	}
}

func TestColumnsRefusals(t *testing.T) {
	const bare, titled = "7,0,1,1500,1|8,1,0,2000,3", "Nr,From Node,To Node,Sent (kB),When (min)|7,0,1,2,1"
	for _, c := range [][3]string{
		{"src,dst,bytes", bare, "names no column for the time"},
		{"time,src,src,dst,bytes", bare, "has two names for the same column"},
		{"time=0", bare, "columns count from 1"},
		{"when=1", bare, `"when" is none of time`},
		{"time=1,src", bare, `"src" has no number or title`},
		{"time=1,start=2", bare, "names the time twice"},
		{"src=1,dst=1", bare, `uses the column "1" twice`},
		{"time=5", bare, "has no header with the columns that --columns leaves out"},
		{"time=9,src=2,dst=3,size=4", bare, "has no row with a time in column 9"},
		{"_,src,dst,packets,time", bare, "give a packet's size as --size-scale"},
		{"_,src,dst,bytes,time", "7,0,1,lots,1|8,1,0,2000,3", `in:1: the size is "lots"`},
		{"src=Form Node", titled, `has no column "Form Node", which --columns names: did you mean "From Node"?`},
		{"time=5,size=4", titled, "must be in ps to s"},
		{"_,src,dst,size_MB,time", titled, "both in MB and in kB"},
		{"time_us,src,dst,bytes", "id,time,src,dst,bytes|0,1,0,1,8", `--columns has the source in column 2, whose title is "time"`},
		{"src=From", "1|0 1 3 8 2", "is a flow file of ns-3, which has no header"},
		{"src,dst,_,_,_,bytes,time", "1|0 1 3 8 2", "has 5 columns, but --columns has bytes in column 6"},
		{"time,src,dst,bytes", "\xd4\xc3\xb2\xa1\x02\x00", "is a packet capture"},
	} {
		if _, err := one(c[1]).convert(t, convert.Options{Columns: c[0]}); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v\nwant %s", c[0], err, c[2])
		}
	}
}

func TestAnUnknownFileIsNamedForWhatItSeems(t *testing.T) {
	const table = "looks like a table whose columns are not known"
	for text, want := range map[string]string{
		"0,4,5,1000000,0,,|1,5,4,2000,7000,,": table + `, and starts with "0,4,5,1000000,0,,": name the columns in their order, as in --columns`,
		"a,b,c,d|1,0,1,8":                     table, "1 0 1 8|2 1 0 8": table, "# src dst size time|0,1,8,1": table,

		"\xd4\xc3\xb2\xa1\x02\x00":   "is a packet capture: export its packets with tshark -r",
		"\n\r\r\n\x1c\x00":           "is a packet capture",
		"\x0c\xa5\x02\x00":           "nfdump -r FILE -o csv",
		"\xd0\xcf\x11\xe0\xa1\xb1":   "is a spreadsheet",
		"PAR1\x15\x00":               "is a Parquet table",
		`[|{"time": 1, "src": 0}|]`:  "seems to be JSON",
		"<?xml?>|<FlowMonitor>":      "seems to be XML",
		"<?xml?>|<graphml>":          "seems to be a topology in GraphML",
		"graph fabric {|a -- b|}":    "seems to be a topology in DOT",
		"SwitchName=s0 Nodes=n[0-3]": "seems to be a topology of Slurm",
		"h0 s0|h1 s0":                "seems to be a topology's edge list",
		"0,1,100|1,0,50":             "a table of three columns",
		"size,cdf|0,0|10,0.5|99,1":   "seems to be a CDF of flow sizes",
		"6 1 0|20 1 60|99 1 100":     "seems to be a CDF",

		"3 1 2|2|0 2 100Gbps 1us 0|1 2 100Gbps 1us 0":                 "seems to be a topology of ns-3, which holds no traffic",
		"Date first seen  Duration Proto  Src IP Addr:Port  Bytes|x":  "seems to be nfdump's listing",
		"    1 0.000000000    192.0.2.1 → 192.0.2.2    TCP 154 40000": "seems to be a listing of a packet capture",
		"The time from source to destination in bytes|is 5.":          "is in none of the formats",
	} {
		checkRefused(t, "", map[string]files{want: one(text)})
	}
	checkRefused(t, "csv", map[string]files{"seems to be JSON": one(`{"time": 1}`), "or name the columns": one("a,b,c,d|1,0,1,8")})
}

func FuzzColumns(f *testing.F) {
	for _, s := range slices.Concat(columnScenarios, ns3Scenarios) {
		f.Add(s.opts.Columns, s.files["f"])
	}
	f.Fuzz(func(t *testing.T, columns, text string) {
		_, err := one(text).convert(t, convert.Options{Columns: columns})
		if err != nil && !strings.HasPrefix(err.Error(), "--columns is") {
			checkAny(t, one(text), convert.Options{Columns: columns})
		}
	})
}

// FuzzDate puts its text where a date is expected, which FuzzCSV seldom reaches.
func FuzzDate(f *testing.F) {
	for _, s := range dateScenarios {
		if rows := strings.Split(s.files["f"], "\n"); strings.Contains(rows[0], "\t") {
			f.Add(strings.Split(rows[1], "\t")[0], strings.Split(rows[2], "\t")[0], "")
		}
	}
	f.Add("10:00", "11:00", "3/4/2025")
	f.Fuzz(func(t *testing.T, first, second, day string) {
		text := fmt.Sprintf("date\ttime\tsrc\tdst\tbytes\n%s\t%s\t0\t1\t8\n%[1]s\t%[3]s\t1\t0\t8\n", day, first, second)
		checkAny(t, files{"f": text}, convert.Options{})
	})
}

// FuzzDetection covers the search for a table's header, and the guess at what an unknown file is.
func FuzzDetection(f *testing.F) {
	for _, s := range shapeScenarios {
		f.Add(s.files["f"])
	}
	f.Add("size,cdf\n0,0\n99,1")
	f.Fuzz(func(t *testing.T, text string) { checkAny(t, files{"f": text}, convert.Options{}) })
}

// BenchmarkFlowList converts each kind of list at one and ten times its size. The time for a row should not grow.
func BenchmarkFlowList(b *testing.B) {
	for _, kind := range []struct{ name, header, row string }{
		{"numbers", "time_us,src,dst,bytes", "%[1]d,%[2]d,%[3]d,1500"},
		{"dates-and-ports", "time,src,dst,bytes", "2025-03-04 10:00:00.%06[1]d,10.0.0.%[2]d:4000,10.0.0.%[3]d:80,1500"},
		{"aws", "", "2 1 eni-0a 10.0.0.%[2]d 10.0.0.%[3]d %[2]d 80 6 1 1500 1741%06[1]d 1742000000 ACCEPT OK"},
		{"ns3", "ROWS", "%[2]d %[3]d 3 100 1500 2.%09[1]d"},
	} {
		for _, rows := range []int{10_000, 100_000} {
			b.Run(fmt.Sprint(kind.name, "/", rows), func(b *testing.B) {
				text := []byte(strings.Replace(kind.header, "ROWS", fmt.Sprint(rows), 1) + "\n")
				for i := range rows {
					text = fmt.Appendf(text, kind.row+"\n", i, i%250, i%249)
				}
				for b.Loop() {
					out, _, err := convert.Convert(b.Context(), "in", convert.Options{Stream: bytes.NewReader(text)})
					must(0, errors.Join(err, out.Close()))
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
			})
		}
	}
}
