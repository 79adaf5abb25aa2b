package commandtest

// An Addition is what one version of the storage format added. The fixtures of one node and of a cluster both have it.
type Addition struct {
	// Makes are commands for an empty tenant. A snapshot is taken before Changes, so that those are in the log.
	Makes, Changes []string
	// Shows are commands whose replies would differ if any of it were lost, and stay the same when they are repeated.
	Shows []string
}

// Additions is indexed by version. A released version's must never change.
var Additions = []Addition{2: {
	Makes: []string{
		`JSON.SET doc $ '{"a":[1,2.5,null],"b":{"c":"text"},"big":9007199254740993}'`,
		"ARSET sparse 5 five", "ARSET sparse 1000000 far",
		`VADD points VALUES 2 1 0 east SETATTR '{"n":1}'`, "VADD points VALUES 2 0 1 north", "VADD points VALUES 2 1 1 between",
		"KEYSET.CREATE owners owner:<id:escaped> UNIQUE mail COMPOUND 2 city mail FIELD city TAG",
		"KEYSET.CREATE pets pet:<id> REFERENCE owner owners REQUIRED ONDELETE CASCADE",
		"HSET owner:1 mail a city Oslo", "HSET pet:1 owner 1", "KEYSET.CLAIM pets ALL 2000000000000",
		"FT.CREATE notes PREFIX 1 note: STOPWORDS 1 up SCHEMA text TEXT v VECTOR HNSW 6 TYPE UINT8 DIM 2 DISTANCE_METRIC L2",
		"HSET note:1 text 'walking up' v aa", "ONCE early PX 2000000000000 INCR counted",
		"TIMER.SET retried CRON '0 0 L 2 *' RETRY 3 1000", "TIMER.PAUSE retried",
	},
	Changes: []string{
		"JSON.ARRAPPEND doc $.a true", "JSON.DEL doc $.b.c", "ARDEL sparse 5", "ARSET sparse 6 six",
		"VREM points between", "VADD points VALUES 2 2 1 later", "MSET left 1 right 2",
		"HSET pet:2 owner 1", "KEYSET.CLAIM pets ALL 2000000000000",
		"FT.ALTER notes SCHEMA ADD n NUMERIC", "FT.ALIASADD jottings notes", "HSET note:2 text walks v az n 2",
		"ONCE late PX 2000000000000 INCR counted",
	},
	Shows: []string{
		"VSIM points VALUES 2 1 0 FILTER '.n == 1'",
		`KEYSET.QBE owners '{"city":{"$tag":"oslo"}}'`, "KEYSET.CLAIM pets ALL 1",
		`EVAL "return redis.pcall('HSET', 'owner:2', 'mail', 'a').err" 0`, `EVAL "return redis.pcall('HSET', 'pet:3', 'owner', '9').err" 0`,
		"FT.SEARCH jottings '(walk up)=>[KNN 2 @v $v]' PARAMS 2 v az DIALECT 2 NOCONTENT",
		"ONCE early PX 2000000000000 INCR counted", "ONCE late PX 2000000000000 INCR counted", "TIMER.GET retried",
	},
}}

// ShownBy lists the Shows of a version and of those before it.
func ShownBy(version int) (commands []string) {
	for _, a := range Additions[:version+1] {
		commands = append(commands, a.Shows...)
	}
	return commands
}
