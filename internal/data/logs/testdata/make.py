"""Writes the NPZ samples with NumPy. Each holds two episodes of x' = x + a, three steps long."""

import numpy as np

states = np.array([[[0.1, 1], [0.6, 1], [1.1, 1], [1.6, 1]], [[5.1, 1], [4.6, 1], [4.1, 1], [3.6, 1]]])
actions = np.array([[[0.5]] * 3, [[-0.5]] * 3])
rewards = states[:, 1:, 0]
ends = np.array([[False, False, True]] * 2)
obs, after = states[:, :-1].reshape(6, 2), states[:, 1:].reshape(6, 2)
act, rew, end = actions.reshape(6, 1), rewards.ravel(), ends.ravel()

np.savez(
    "mbrl",
    obs=obs,
    next_obs=after,
    action=act,
    reward=rew,
    terminated=end & False,
    truncated=end,
    trajectory_indices=np.array([]),
)
np.savez_compressed(
    "d4rl",
    observations=states.reshape(8, 2).astype("f4"),
    actions=np.repeat(actions[:, 0], 4, 0),
    rewards=(states[:, :, 0] + actions[:, 0]).ravel(),
    terminals=np.zeros(8, bool),
    timeouts=np.arange(8) % 4 == 3,
    infos=np.array([{}], object),
)
np.savez_compressed(
    "buffer",
    observations=states[:, :-1].swapaxes(0, 1),
    next_observations=np.asfortranarray(states[:, 1:].swapaxes(0, 1)),
    actions=actions.swapaxes(0, 1),
    rewards=rewards.T.copy(),
    dones=ends.T.astype("f4", order="C"),
)
np.savez("episodes", states=states, actions=actions, rewards=rewards)
np.savez_compressed(
    "fortran",
    state=np.asfortranarray(obs),
    next_state=after.astype(">f8"),
    action=act,
    reward=rew,
    episode=np.array([-1, -1, -1, 3, 3, 3], "i2"),
)
np.savez("widened", obs=obs.astype("f4").astype("f8"), obs2=after.astype("f4").astype("f8"), act=act, rew=rew)
np.savez("objects", obs=obs.astype(object), next_obs=after, action=act)
np.savez("uneven", obs=obs, next_obs=after[:4], action=act)
