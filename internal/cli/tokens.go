package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/web/dashboard"
)

func tokenCommand() *cli.Command {
	return &cli.Command{Name: "token", Usage: "make, list and revoke the secrets that admit hosts, masters and users",
		Subcommands: []*cli.Command{
			{
				Name: "agent",
				Usage: "print a token with which HOST, or each host of a range such as node[001-200], " +
					"joins this cluster",
				ArgsUsage: "HOST", Action: withOperands(issueToken),
				Flags: []cli.Flag{
					dirFlag(), &cli.StringFlag{
						Name: "user", Usage: "limit the host to this `USER`'s jobs and commands",
					},
				},
			},
			{
				Name:   "master",
				Usage:  `print a token with which further masters join; "token revoke masters" voids all such`,
				Before: noOperands, Action: issueMasterToken, Flags: []cli.Flag{dirFlag()},
			},
			{
				Name:      "user",
				Usage:     "print a token with which you, or USER, are known to the dashboard and the API over TCP",
				ArgsUsage: "[USER]", Action: withOperands(issueUserToken),
				Flags: []cli.Flag{
					dirFlag(), &cli.StringFlag{
						Name: "for", Value: "12h", Usage: "let it last this `TIME`, such as 30m or 90d",
					},
				},
			},
			{
				Name: "list", Usage: "list the hosts' tokens in force", Before: noOperands, Action: listTokens,
				Flags: []cli.Flag{
					dirFlag(), jsonFlag(), &cli.BoolFlag{
						Name: "users", Usage: "list yours instead or, for an administrator, all users'",
					},
				},
			},
			{
				Name:      "revoke",
				Usage:     "void a host's tokens and cut it off; or void a range's, whose hosts keep their own",
				ArgsUsage: "HOST...", Action: revokeTokens,
				Flags: []cli.Flag{
					dirFlag(), &cli.StringFlag{
						Name: "user", Usage: "void all of this `USER`'s instead",
					}, &cli.StringFlag{
						Name: "id", Usage: "void the user's token with this `ID` instead",
					},
				},
			},
		}}
}

func issueToken(c *cli.Context, args []string) error {
	token, err := localDaemon(c).AgentToken(c.Context, api.TokenRequest{Host: args[0], User: c.String("user")})
	if err == nil {
		_, err = fmt.Println(token.Token)
	}
	return err
}

func issueMasterToken(c *cli.Context) error {
	token, err := localDaemon(c).MasterToken(c.Context)
	if err == nil {
		_, err = fmt.Println(token.Token)
	}
	return err
}

func issueUserToken(c *cli.Context, args []string) error {
	span, err := dashboard.ParseSpan(c.String("for"))
	if err != nil {
		return fmt.Errorf("--for: %w", err)
	}
	token, err := localDaemon(c).UserToken(c.Context, api.UserTokenRequest{User: strings.Join(args, ""), For: span})
	if err == nil {
		_, err = fmt.Println(token.Token)
	}
	return err
}

func listUserTokens(c *cli.Context) error {
	tokens, err := localDaemon(c).UserTokens(c.Context)
	if err != nil {
		return err
	}
	return list(c, tokens, "ID USER ISSUED EXPIRES", func(t api.UserToken) []string {
		return []string{t.ID, t.User, t.IssuedAt.Local().Format(time.ANSIC), t.Expires.Local().Format(time.ANSIC)}
	})
}

func revokeUserTokens(c *cli.Context) error {
	if _, err := operands(c); err != nil {
		return err
	}
	revoked, err := localDaemon(c).RevokeUserTokens(c.Context,
		api.UserRevocation{ID: c.String("id"), User: c.String("user")})
	if err == nil {
		fmt.Printf("Revoked %d token(s) of %s.\n", len(revoked), revoked[0].User)
	}
	return err
}

func listTokens(c *cli.Context) error {
	if c.Bool("users") {
		return listUserTokens(c)
	}
	tokens, err := localDaemon(c).Tokens(c.Context)
	if err != nil {
		return err
	}
	return list(c, tokens, "HOST USER ISSUED", func(t api.Credential) []string {
		return []string{t.Host, t.User, t.IssuedAt.Local().Format(time.ANSIC)}
	})
}

func revokeTokens(c *cli.Context) error {
	if c.IsSet("user") || c.IsSet("id") {
		return revokeUserTokens(c)
	}
	hosts, err := operands(c, "HOST...")
	for _, host := range hosts {
		revoked, refusal := localDaemon(c).RevokeTokens(c.Context, api.Revocation{Host: host})
		err = errors.Join(err, refusal)
		if refusal == nil {
			fmt.Printf("Revoked %d token(s) of %s.\n", len(revoked), revoked[0].Host)
		}
	}
	return err
}
