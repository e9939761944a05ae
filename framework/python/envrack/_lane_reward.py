"""Where stored pickles look for this class."""

from ._domains.trading.lane_reward import LaneReward as LaneReward
