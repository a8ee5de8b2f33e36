package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/study/campaign"
)

func (in *invocation) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run CAMPAIGN.toml",
		Short:   "Run a grid of commands, keeping every result",
		Example: "  ringfence run examples/campaigns/danger-curve.toml --out results",
		Args:    cobra.ExactArgs(1),
	}
	out := cmd.Flags().String("out", "", "the results folder (default: CAMPAIGN.results)")
	shardText := cmd.Flags().String("shard", "",
		"run only share I of N, as I/N (default: from Slurm or Kubernetes, or everything)")
	check := cmd.Flags().Bool("check", false, "only look for mistakes in the campaign")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		shard, err := campaign.ParseShard(*shardText)
		if err != nil && cmd.Flags().Changed("shard") {
			return err
		}
		*out = cmp.Or(*out, strings.TrimSuffix(args[0], filepath.Ext(args[0]))+".results")
		dir, err := filepath.Abs(*out)
		if err != nil {
			return err
		}
		commands := newHost()
		c, err := openCampaign(cmd, commands, args[0])
		if err != nil {
			return err
		}
		if *check {
			return in.print(map[string]any{"name": c.Name, "cells": c.Size()}, func(p *page) {
				p.line("%s: no mistake found; %s", c.Name, phrase.Count(c.Size(), "cell"))
			})
		}
		if !cmd.Flags().Changed("shard") {
			if shard, err = campaign.ShardFromEnv(cmd.Context(), os.Getenv, dir); err != nil {
				return err
			}
		}
		summary, err := c.Run(cmd.Context(), commands, dir, shard)
		if err != nil {
			return err
		}
		if summary.Failed > 0 {
			in.status = statusError
			fmt.Fprintf(cmd.ErrOrStderr(), "ringfence: %s could not run; the first: %s\n",
				phrase.Count(summary.Failed, "cell"), printable(summary.FirstFailure))
		}
		return in.print(summary, func(p *page) { p.campaign(summary, *out) })
	}
	return cmd
}

// openCampaign reads and checks a campaign, and moves to its folder, which its paths start from.
func openCampaign(cmd *cobra.Command, commands host, path string) (*campaign.Campaign, error) {
	f, err := source.Read(path)
	if err != nil {
		return nil, err
	}
	c, err := campaign.Parse(f)
	if err == nil {
		err = os.Chdir(filepath.Dir(path))
	}
	if err == nil {
		err = c.Check(cmd.Context(), commands)
	}
	return c, err
}

func (p *page) campaign(s *campaign.Summary, out string) {
	p.line("%s: %s; %s ran, %s reused, %s failed",
		s.Name, phrase.Count(s.Cells, "cell"), phrase.Number(s.Ran), phrase.Number(s.Reused), phrase.Number(s.Failed))
	if s.Missing > 0 {
		p.line("This was shard %s, and %s are still to come. "+
			"The last shard to finish, or a run on the merged folder, writes the exports.", s.Shard, phrase.Number(s.Missing))
	}
	for _, name := range s.Exports {
		p.line("wrote %s", filepath.Join(out, name))
	}
	if s.Analysis != nil {
		p.line("")
		p.each("%s", s.Analysis.Lines()...)
	}
}
