"""The training loop. Each step has its own seed, so a resumed run equals an unbroken one."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from experiments.cnn_crops import HEALTHY, MASS, SIDE, Crops, Example
from experiments.cnn_network import Network

SAVE_EVERY = 100


def loss(log_odds: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy as a FROC curve sees it, for (crops, 2, cells, cells) of each.

    A crop's healthy cells count as one example, scored by a soft maximum, so that the worst false
    positive takes the blame. A mass counts once whatever its size: half by its best cell
    (multiple-instance learning), half by all the cells of its core.
    """
    log_odds, labels = log_odds.flatten(2), labels.flatten(2)
    core = labels == MASS
    false = softplus(log_odds.masked_fill(labels != HEALTHY, -30).logsumexp(2) - 1)
    best = softplus(-log_odds.masked_fill(~core, -30).amax(2)) * core.any(2)
    every = (softplus(-log_odds) * core).sum(2) / core.sum(2).clamp(min=1)
    return (false + (best + every) / 2).mean()


def mine(network: torch.nn.Module, examples: Sequence[Example]) -> dict[str, np.ndarray]:
    """Hard-negative mining: each image's worst false positives, read on pixels of 0.7 mm."""
    network.eval()
    hard = {}
    for example in examples:
        cells = -(-np.array(example.mask.shape) // 8)
        padding = [(0, more) for more in cells * 8 - example.mask.shape]
        image = torch.from_numpy(np.pad(example.input, padding))[None, None]
        size = (16 * np.ceil(cells * 8 / 1.4 / 16)).astype(int).tolist()
        with torch.no_grad():
            heat = network(_resized(image, size))["log-odds"].mean(1, keepdim=True)
        hard[example.name] = example.hard_places(_resized(heat, cells.tolist())[0, 0].numpy())
    return hard


def train(
    network: Network,
    examples: Sequence[Example],
    hard: dict[str, np.ndarray],
    checkpoint: Path,
    *,
    steps: int,
    rate: float,
    seed: int,
    weights: Sequence[float] | None = None,
    mine_at: Sequence[int] = (),
    frozen: bool = False,
    stop_at: int | None = None,
) -> Network:
    """Train with AdamW for one cycle of the learning rate, and return the averaged weights.

    Work goes on from `checkpoint` if that file exists. `stop_at` ends the cycle early.
    """
    network.to(memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    if frozen:
        network.freeze_early_layers()
    decay = 1 - min(8 / steps, 1)
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(decay), use_buffers=True)
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.05, fused=True)
    parts = {"network": network, "average": average, "optimiser": optimiser}
    done, losses = 0, []
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        done, hard = saved["step"], {name: x.numpy() for name, x in saved["hard"].items()}
        for name, part in parts.items():
            part.load_state_dict(saved[name])  # type: ignore[attr-defined]
    weights = weights or [1.0] * len(examples)
    crops = Crops(examples, hard, weights)
    for step in range(done, stop_at or steps):
        if step in mine_at:
            hard = mine(average, examples)
            crops = Crops(examples, hard, weights)
        cycle = np.interp(step / steps, [0, 0.06, 0.3, 1], [0.05, 1, 1, 0.03])
        optimiser.param_groups[0]["lr"] = rate * float(cycle)
        image, labels = map(torch.from_numpy, crops.mosaic(np.random.default_rng([seed, step])))
        heat = network(image[None, None])["log-odds"][0]
        cells = labels.shape[-1]
        by_crop = heat.reshape(2, SIDE, cells, SIDE, cells).permute(1, 3, 0, 2, 4).flatten(0, 1)
        error = loss(by_crop, labels)
        optimiser.zero_grad()
        error.backward()
        optimiser.step()
        average.update_parameters(network)
        losses.append(error.item())
        if (step + 1) % SAVE_EVERY == 0 or step + 1 == steps:
            state = {name: part.state_dict() for name, part in parts.items()}  # type: ignore[attr-defined]
            places = {name: torch.from_numpy(x) for name, x in hard.items()}
            torch.save(state | {"step": step + 1, "hard": places}, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            print(f"{checkpoint.stem}: step {step + 1}, loss {np.mean(losses):.3f}", flush=True)
            losses.clear()
    network.load_state_dict(average.module.state_dict())
    return network.eval()


def _resized(image: Tensor, size: list[int]) -> Tensor:
    return torch.nn.functional.interpolate(image, size, mode="bilinear", antialias=True)
