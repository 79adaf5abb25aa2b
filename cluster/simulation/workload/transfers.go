package workload

import (
	"math/rand/v2"
	"strconv"

	"gridis/resp"
)

// Transfers moves money between accounts, in each way that there is. Whoever reads them all at once must find the same total.
var Transfers = Workload{Name: "transfers", Crosses: true, Start: func(r *Run, c *Client) func(*Client) {
	b := bank{run: r}
	for i := range 6 {
		b.accounts = append(b.accounts, "account:"+strconv.Itoa(i))
	}
	c.MustPipeline(each("SET", b.accounts, strconv.Itoa(openingBalance))...)
	r.RepeatAny(c, b.transfer(payByMulti), b.transfer(payByWatch), b.transfer(payByScript), b.transfer(payByUndeclaredKeys))
	r.RepeatAny(c,
		b.auditor(func(c *Client) Reply { return c.Do(append([]string{"MGET"}, b.accounts...)...) }),
		b.auditor(func(c *Client) Reply { return c.Multi(each("GET", b.accounts)...) }),
		b.auditor(func(c *Client) Reply { return c.Do(eval(readAccounts, b.accounts, b.accounts...)...) }),
		b.auditor(func(c *Client) Reply { return c.Do(eval(readAccounts, nil, b.accounts...)...) }))
	return func(*Client) {
		r.EachMember(func(c *Client) { b.audit(c.Must(append([]string{"MGET"}, b.accounts...)...)) })
	}
}}

const (
	openingBalance = 100

	readAccounts = `local all = {} for i, key in ipairs(ARGV) do all[i] = redis.call('GET', key) end return all`
	// The credit comes first, so that a payer who is short has it taken back.
	pay = `redis.call('INCRBY', ARGV[2], ARGV[3])
local left = redis.call('GET', ARGV[1]) - ARGV[3]
if left < 0 then return redis.call('DECRBY', ARGV[2], ARGV[3]) end
return redis.call('SET', ARGV[1], left)`
)

type bank struct {
	run      *Run
	accounts []string
}

type payment func(c *Client, from, to string, amount int)

func (b bank) transfer(send payment) Step {
	return func(c *Client, luck *rand.Rand) {
		order := luck.Perm(len(b.accounts))
		send(c, b.accounts[order[0]], b.accounts[order[1]], 1+luck.IntN(openingBalance/2))
	}
}

func payByMulti(c *Client, from, to string, amount int) {
	c.Multi([]string{"DECRBY", from, strconv.Itoa(amount)}, []string{"INCRBY", to, strconv.Itoa(amount)})
}

// payByWatch writes whole balances, so that a transfer that it has missed would be lost.
func payByWatch(c *Client, from, to string, amount int) {
	c.Watching([]string{from, to}, func(balances []resp.Value) [][]string {
		return [][]string{{"MSET", from, strconv.Itoa(numberIn(balances[0]) - amount), to, strconv.Itoa(numberIn(balances[1]) + amount)}}
	})
}

func payByScript(c *Client, from, to string, amount int) {
	c.Do(eval(pay, []string{from, to}, from, to, strconv.Itoa(amount))...)
}

func payByUndeclaredKeys(c *Client, from, to string, amount int) {
	c.Do(eval(pay, nil, from, to, strconv.Itoa(amount))...)
}

func numberIn(v resp.Value) int {
	n, _ := strconv.Atoi(string(v.Text)) // anything else upsets the total
	return n
}

func (b bank) auditor(read func(*Client) Reply) Step {
	return func(c *Client, _ *rand.Rand) { b.audit(read(c)) }
}

func (b bank) audit(balances Reply) {
	total := 0
	for _, balance := range balances.Items {
		total += numberIn(balance)
	}
	if want := openingBalance * len(b.accounts); balances.OK() && total != want {
		b.run.Failf("the read at [%d,%d] found the balances %v, which add up to %d and not %d", balances.Call, balances.Return, balances.Strings(), total, want)
	}
}
