"""The stages of training a deep belief net."""

import math
from typing import NamedTuple

import numpy as np

from covey.neural.boltzmann import ContrastiveDivergence, Machine, Stack, untrained
from covey.neural.classifier import Classification
from covey.neural.codes import encode
from covey.neural.device import by_chunks
from covey.neural.examples import AnyExamples
from covey.neural.history import History
from covey.neural.imagining import Chains, LabelledDivergence, with_label_units
from covey.neural.layers import Layer
from covey.neural.training import Plan, State, train
from covey.neural.units import Units

_SMOOTHING = 0.01  # the share of each target that is spread over all classes, which curbs false certainty


class BeliefNet(NamedTuple):
    classifier: tuple[Layer, ...]
    top: Machine  # with label units


def pretrain(
    sizes: list[int],
    examples: AnyExamples,
    units: Units,
    plan: Plan,
    generator: np.random.Generator,
    *,
    will_generate: bool,
) -> tuple[Stack, list[History]]:
    """Each RBM learns from the hidden means of the one below. CD-1 gives good features; samples need persistence."""
    stack, histories = Stack(()), list[History]()
    for number, size in enumerate(sizes, 1):
        sample = by_chunks(encode, stack, examples.sample())
        machine = untrained(sample, size, generator, is_gaussian=number == 1 and units.is_gaussian)
        chains = machine.new_chains(plan.batch_size) if will_generate and number == len(sizes) else None
        own_plan = plan._replace(unit=units.error_unit if number == 1 else 1.0)
        learner = ContrastiveDivergence(stack, 1)
        state, history = train(
            f"Pretraining layer {number}", learner, State(machine, chains), examples, own_plan, generator
        )
        stack, histories = Stack((*stack.machines, state.network)), [*histories, history]
    return stack, histories


def fine_tune(
    stack: Stack,
    examples: AnyExamples,
    n_classes: int,
    dropout: float,
    radius: float,
    plan: Plan,
    generator: np.random.Generator,
) -> tuple[tuple[Layer, ...], History]:
    output = Layer(np.zeros((stack.sizes[-1], n_classes), np.float32), np.zeros(n_classes, np.float32))
    layers = (*(machine.as_layer() for machine in stack.machines), output)
    # A picture can spare any pixel, but a column of a table may be the only one that tells.
    dropouts = (dropout if stack.machines[0].log_variance is None else 0.0, *[dropout] * len(stack.machines))
    centres = (
        *(machine.centre for machine in stack.machines),
        by_chunks(encode, stack, examples.sample()).mean(axis=0),
    )
    learner = Classification(centres, dropouts, _SMOOTHING, radius or None)
    state, history = train("Fine-tuning", learner, State(layers), examples, plan, generator)
    return learner.uncentred(state.network), history


def teach_labels(
    stack: Stack, examples: AnyExamples, n_classes: int, plan: Plan, generator: np.random.Generator
) -> tuple[Machine, History]:
    *below, top = stack.machines
    chains = Chains(top.new_chains(plan.batch_size), np.full(plan.batch_size, -1, np.int32))
    learner, state = LabelledDivergence(Stack(tuple(below)), n_classes), State(with_label_units(top, n_classes), chains)
    # It starts out trained, and takes more Gibbs steps. Its loss says too little of its samples to stop early by.
    plan = plan._replace(n_epochs=math.ceil(plan.n_epochs / 2), held_out_share=0.0)
    state, history = train("Top layer with labels", learner, state, examples, plan, generator)
    return state.network, history
