"""The conformer env from Python."""

import envrack
import numpy as np
import pytest
from rdkit import Chem
from support.molecules import conformer, mol_block

FEATURES = {"angles": {"type": "torsions", "mask": True}, "graph": {"type": "molecular_graph"}}


def test_the_level_is_taken_up_at_a_reset_and_each_lane_has_its_own_sdf():
    names = ["CCCC", "CCCCO"]
    manifest = conformer(names, "torsion_bins", features=FEATURES, minimize=20)
    envs = envrack.make_vec(manifest, num_envs=12)
    actions = np.zeros((12, 2), dtype=np.int64)
    envs.reset(seed=0)
    envs.set_setting("level", 2)
    assert set(envs.step(actions)[4]["molecule"]) == {0}

    envs.reset()
    infos = []
    for choice in 0, 2:
        observation, *_, info = envs.step(actions + choice)
        assert observation in envs.observation_space
        infos.append(info)
    assert set(info["molecule"]) == {0, 1}
    for lane, molecule in enumerate(info["molecule"]):
        records = Chem.SDMolSupplier()
        records.SetData(envs.view("sdf", lane=lane))
        found = [(Chem.MolToSmiles(r), float(r.GetProp("energy"))) for r in records]
        assert found == [(names[molecule], step["energy"][lane]) for step in infos]


def test_a_reward_swaps_in_mid_episode_and_estimates_from_the_survey():
    env = envrack.make(conformer("CCCC", "torsion_bins", features=FEATURES, survey=20))
    env.reset(seed=0)
    env.step([0])
    env.swap("reward", {"type": "gibbs_pruned"})
    assert sum(env.step([choice])[1] for choice in (0, 2, 4)) == pytest.approx(1, abs=1e-4)


def test_state_is_not_carried_over_to_an_isomer(cli):
    path = cli.write("molecule.mol", mol_block("CCCCO"))
    manifest = cli.write("manifest.json", conformer({"path": str(path)}, features=FEATURES))
    env = envrack.make(manifest)
    env.reset(seed=0)
    saved = env.snapshot()
    envrack.make(manifest).restore(saved)

    cli.write("molecule.mol", mol_block("CCCOC"))
    with pytest.raises(envrack.Error, match=r"molecule\.mol' has changed"):
        envrack.make(manifest).restore(saved)
    with pytest.raises(envrack.Error, match=r"molecule\.mol' has changed"):
        env.reload()
