package backup

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"gridis/internal/atomicfile"
	"gridis/persist/frame"
	"gridis/replication/remote"
	"gridis/resp"
)

// Usage is for the help of the gridis command.
const Usage = `gridis backup [--tenant name] redis://user:password@host:port FILE
       gridis restore [--tenant name] [--replace] FILE redis://user:password@host:port`

// passwordVariable gives the password for a URL that has none, so that it need not stand in a command line.
const passwordVariable = "GRIDIS_PASSWORD"

// Client is gridis backup and gridis restore.
type Client struct {
	// Output is told the outcome, and Progress how far it has come.
	Output, Progress io.Writer

	tenant   string
	replace  bool
	files    remote.Files
	reported time.Time
}

// parse takes flags before, between or after the two operands.
func (c *Client) parse(verb string, args []string) (first, second string, err error) {
	flags := flag.NewFlagSet("gridis "+verb, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&c.tenant, "tenant", "", "only the tenant of this `name`; the default is the login's, and for an operator all")
	flags.StringVar(&c.files.CAFile, "cacert", "", "for rediss://, a `file` of the authorities to trust in place of the system's")
	flags.StringVar(&c.files.CertFile, "cert", "", "for rediss://, the `file` of a certificate to show the server")
	flags.StringVar(&c.files.KeyFile, "key", "", "the `file` of its private key")
	if verb == "restore" {
		flags.BoolVar(&c.replace, "replace", false, "overwrite a tenant that has data")
	}
	var operands []string
	for err = flags.Parse(args); err == nil && flags.NArg() > 0; err = flags.Parse(flags.Args()[1:]) {
		operands = append(operands, flags.Arg(0))
	}
	switch {
	case err == flag.ErrHelp:
		fmt.Fprintf(c.Output, "Usage: %s\n\n%s gives a password that the URL lacks.\n\n", Usage, passwordVariable)
		flags.SetOutput(c.Output)
		flags.PrintDefaults()
		return "", "", err
	case err != nil:
		return "", "", err
	case len(operands) != 2:
		return "", "", errors.New("usage: " + Usage)
	}
	return operands[0], operands[1], nil
}

func (c *Client) dial(ctx context.Context, url string) (*remote.Conn, error) {
	const patience = 5 * time.Minute
	e, err := remote.ParseURL(url)
	if err != nil {
		return nil, err
	}
	e.Password = cmp.Or(e.Password, os.Getenv(passwordVariable))
	return remote.Dial(ctx, e, c.files, patience)
}

func (c *Client) withTenant(words ...string) []string {
	if c.tenant != "" {
		return append(words, "TENANT", c.tenant)
	}
	return words
}

// report prints a line at the start, and then every second.
func (c *Client) report(format string, args ...any) {
	if time.Since(c.reported) >= time.Second {
		c.reported = time.Now()
		fmt.Fprintf(c.Progress, format+"\n", args...)
	}
}

func megabytes(bytes int64) float64 { return float64(bytes) / (1 << 20) }

// Backup writes a file, which takes the place of any other of its name only once it is whole and on the disk.
func (c *Client) Backup(ctx context.Context, args []string) error {
	url, path, err := c.parse("backup", args)
	if err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is a directory, a pipe or a device, and no file", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	conn, err := c.dial(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer conn.Within(ctx)()
	if err := conn.Send(c.withTenant("GRID.BACKUP")...); err != nil {
		return err
	}
	summary, err := c.check(io.TeeReader(&pieceReader{conn: conn}, file))
	if err == nil {
		err = atomicfile.Replace(file, path)
	}
	if err != nil {
		return fmt.Errorf("no backup was written: %w", cmp.Or(context.Cause(ctx), err))
	}
	_, err = fmt.Fprintf(c.Output, "Backed up %s to %s.\n", summary, path)
	return err
}

// check reads a backup to its end.
func (c *Client) check(source io.Reader) (summary string, err error) {
	records, err := newReader(source)
	if err != nil {
		return "", err
	}
	var head tenantHead
	var keys, tenantKeys uint64
	for err == nil && records.Kind != frame.End {
		switch err = records.next(); {
		case err != nil:
		case records.Kind == frame.Tenant:
			tenantKeys, err = 0, records.decode(&head)
		case records.Kind == frame.Keys:
			keys, tenantKeys = keys+records.Term, tenantKeys+records.Term
			c.report("tenant %s: %d of %d keys, %.1f MB in all", head.Name, tenantKeys, head.Keys, megabytes(records.stream.Offset))
		}
	}
	return fmt.Sprintf("%s (%.1f MB)", describe(int64(keys), int64(len(records.contents.Tenants))), megabytes(records.stream.Offset)), err
}

func describe(keys, tenants int64) string {
	count := func(n int64, noun string) string {
		if n != 1 {
			noun += "s"
		}
		return fmt.Sprint(n, " ", noun)
	}
	return count(keys, "key") + " of " + count(tenants, "tenant")
}

// pieceReader joins the replies of GRID.BACKUP.
type pieceReader struct {
	conn  *remote.Conn
	piece []byte
}

func (r *pieceReader) Read(p []byte) (int, error) {
	for len(r.piece) == 0 {
		v, err := r.conn.Receive()
		if err != nil {
			return 0, err
		}
		r.piece = v.Text
	}
	n := copy(p, r.piece)
	r.piece = r.piece[n:]
	return n, nil
}

// Restore sends a backup or an RDB file.
func (c *Client) Restore(ctx context.Context, args []string) error {
	path, url, err := c.parse("restore", args)
	if err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	conn, err := c.dial(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close()
	release := conn.Within(ctx)
	err = c.upload(conn, file)
	if !release() {
		return fmt.Errorf("nothing was restored: %w", context.Cause(ctx))
	} else if err != nil {
		return err
	}
	reply, err := conn.Do("GRID.RESTORE", "COMMIT") // from here on the server goes through with it, so an interruption is not heeded
	if _, isReply := errors.AsType[resp.Error](err); err != nil && !isReply {
		return fmt.Errorf("the server did not answer the last step, which may or may not have been taken: %w", err)
	} else if err != nil {
		return err
	}
	return c.conclude(reply)
}

func (c *Client) upload(conn *remote.Conn, file *os.File) error {
	const pieceBytes = 256 << 10
	info, err := file.Stat()
	if err != nil {
		return err
	}
	begin := c.withTenant("GRID.RESTORE", "BEGIN")
	if c.replace {
		begin = append(begin, "REPLACE")
	}
	if _, err := conn.Do(begin...); err != nil {
		return err
	}
	for piece, sent := make([]byte, pieceBytes), int64(0); ; {
		n, err := file.Read(piece)
		if err == io.EOF {
			return nil
		}
		if err == nil {
			_, err = conn.Do("GRID.RESTORE", "DATA", string(piece[:n]))
		}
		if err != nil {
			return err
		}
		sent += int64(n)
		c.report("%.1f of %.1f MB", megabytes(sent), megabytes(max(info.Size(), sent)))
	}
}

func (c *Client) conclude(reply resp.Value) error {
	fields := map[string]resp.Value{}
	for i := 0; i+1 < len(reply.Items); i += 2 {
		fields[string(reply.Items[i].Text)] = reply.Items[i+1]
	}
	for _, warning := range fields["warnings"].Items {
		fmt.Fprintf(c.Progress, "warning: %s\n", warning.Text)
	}
	_, err := fmt.Fprintf(c.Output, "Restored %s, and left out %d that had expired.\n", describe(fields["keys"].N, fields["tenants"].N), fields["expired"].N)
	return err
}
