#!/bin/bash
# Usage: sbatch examples/campaigns/slurm.sbatch CAMPAIGN.toml RESULTS
# RESULTS must be on a file system that every node sees. Each task reads its shard from the array.
# A task that is requeued, or submitted again as with --array=2, does only what its shard lacks.
#SBATCH --job-name=ringfence
#SBATCH --array=0-3
#SBATCH --cpus-per-task=1
#SBATCH --requeue

exec ringfence run "$1" --out "$2" --workers "${SLURM_CPUS_PER_TASK:-1}"
