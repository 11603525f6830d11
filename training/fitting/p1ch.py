"""Trains P1CH with PyTorch, as its paper does: Adam, warm-up, cosine annealing, and the best checkpoint kept."""

import copy
import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from wrackline.arrays import Array, Floats
from wrackline.models.p1ch import BLOCKS, STEMS, P1ch

EPOCHS = 50
WARM_UP_EPOCHS = 10
MAX_RATE, MIN_RATE = 1e-3, 1e-4
MAX_BATCH, MIN_BATCH = 640, 32
MIN_BATCHES = 12  # in an epoch; the paper's batch would give a small library too few steps
MAX_EPOCH_ROWS = 12_800  # drawn afresh each epoch, so that a CPU ends in minutes however many there are
MAX_CHECK_ROWS = 2000
CHANNELS = (1, 16, 32, 64, 128)
DENSE_WIDTH = 512
DROPOUT = 0.5


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.a, self.b = nn.Conv1d(inputs, outputs, 3, padding=1), nn.Conv1d(outputs, outputs, 3, padding=1)
        self.norm_a, self.norm_b = nn.BatchNorm1d(outputs), nn.BatchNorm1d(outputs)
        self.skip = nn.Conv1d(inputs, outputs, 1)  # the input has fewer channels than what it is added to

    def forward(self, values: Tensor) -> Tensor:
        return functional.relu(self.norm_b(self.b(functional.relu(self.norm_a(self.a(values))))) + self.skip(values))


class Net(nn.Module):
    """Its outputs are the logits of no plastic, then of each polymer."""

    def __init__(self, features: int, polymers: int, seed: int) -> None:
        super().__init__()
        self.stems = [nn.Conv1d(CHANNELS[index], CHANNELS[index + 1], 3, padding=1) for index in (0, 1)]
        self.blocks = [Block(*CHANNELS[index : index + 2]) for index in (2, 3)]
        self.registered = nn.ModuleList([*self.stems, *self.blocks])
        self.dense1 = nn.Linear(CHANNELS[-1] * math.ceil(features / 4), DENSE_WIDTH)
        self.dense2 = nn.Linear(DENSE_WIDTH, polymers + 1)
        # Folds train in threads side by side, so none may draw from PyTorch's one global generator.
        self.random = torch.Generator().manual_seed(seed)
        for layer in self.modules():
            if isinstance(layer, nn.Conv1d | nn.Linear):
                bound = layer.weight[0].numel() ** -0.5
                for values in layer.parameters():
                    nn.init.uniform_(values, -bound, bound, self.random)

    def forward(self, rows: Tensor) -> Tensor:
        values = rows[:, None]
        for stem in self.stems:
            values = functional.max_pool1d(functional.relu(stem(values)), 2, ceil_mode=True)
        for block in self.blocks:
            values = block(values)
        values = functional.relu(self.dense1(values.transpose(1, 2).flatten(1)))
        if self.training:
            values = values * (torch.rand(values.shape, generator=self.random) >= DROPOUT) / (1 - DROPOUT)
        logits: Tensor = self.dense2(values)
        return logits

    def exported(self) -> P1ch:
        layers = {name: _matrix(stem) for name, stem in zip(STEMS, self.stems, strict=True)}
        for name, block in zip(BLOCKS, self.blocks, strict=True):
            layers[f"{name}a"] = _matrix(nn.utils.fuse_conv_bn_eval(block.a, block.norm_a))
            layers[f"{name}b"] = _matrix(nn.utils.fuse_conv_bn_eval(block.b, block.norm_b))
            layers[f"{name}skip"] = _matrix(block.skip)
        logits = _matrix(self.dense2)
        return P1ch(layers | {"dense1": _matrix(self.dense1), "dense2": logits[1:] - logits[0]})


def fit_p1ch(rows: Floats, targets: Floats, checked: Array, seed: int = 0, epochs: int = EPOCHS) -> tuple[P1ch, int]:
    """The network of the epoch that does best on the rows marked `checked`, which it never learns from; and that epoch.

    `rows` (rows, features) is read a batch at a time, so it may be memory-mapped. `targets` is as for `fit_network`.
    """
    torch.set_num_threads(1)  # with more, sums are rounded in another order
    random = np.random.default_rng(seed)
    learnt, checks = np.flatnonzero(~checked), np.flatnonzero(checked)[:MAX_CHECK_ROWS]
    batch_rows = int(np.clip(len(learnt) // MIN_BATCHES, MIN_BATCH, MAX_BATCH))
    net = Net(rows.shape[1], targets.shape[1], seed)
    optimiser = torch.optim.Adam(net.parameters(), fused=True)

    def batch(indices: Array) -> tuple[Tensor, Tensor]:
        chances = np.column_stack([1 - targets[indices].sum(axis=1), targets[indices]]).clip(min=0)
        return torch.tensor(rows[indices], dtype=torch.float32), torch.tensor(chances, dtype=torch.float32)

    best = (-1.0, 0, net.state_dict())
    for epoch in range(1, epochs + 1):
        optimiser.param_groups[0]["lr"] = learning_rate(epoch, epochs)
        net.train()
        drawn = np.resize(random.permutation(learnt), np.clip(len(learnt), MIN_BATCH, MAX_EPOCH_ROWS))
        for indices in np.array_split(drawn, len(drawn) // batch_rows):
            given, wanted = batch(np.sort(indices))
            optimiser.zero_grad()
            torch.autograd.backward(functional.cross_entropy(net(given), wanted))
            optimiser.step()
        with torch.no_grad():
            given, wanted = batch(checks if len(checks) else learnt[:MAX_CHECK_ROWS])
            accuracy = float((net.eval()(given).argmax(dim=1) == wanted.argmax(dim=1)).float().mean())
        if accuracy >= best[0]:
            best = (accuracy, epoch, copy.deepcopy(net.state_dict()))
    net.load_state_dict(best[2])
    return net.exported(), best[1]


def learning_rate(epoch: int, epochs: int = EPOCHS) -> float:
    warm_up = max(epochs * WARM_UP_EPOCHS // EPOCHS, 1)
    if epoch <= warm_up:
        return MAX_RATE * epoch / warm_up
    return MIN_RATE + (MAX_RATE - MIN_RATE) * (1 + math.cos(math.pi * (epoch - warm_up) / (epochs - warm_up))) / 2


def _matrix(layer: nn.Conv1d | nn.Linear) -> Floats:
    assert layer.bias is not None
    weights = layer.weight.transpose(1, -1).flatten(1)
    return torch.column_stack([weights, layer.bias]).detach().numpy().copy()
