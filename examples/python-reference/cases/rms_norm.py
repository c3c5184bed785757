"""The reference for rms_norm.toml. goldbin runs it in a folder that holds the case's inputs."""

import argparse

import numpy as np


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--epsilon", type=float, required=True)
    epsilon = parser.parse_args().epsilon

    # Computing in float64 and rounding once keeps the reference's own error out of the tolerance.
    x = np.load("x.npy").astype(np.float64)
    gain = np.load("gain.npy").astype(np.float64)
    y = gain * x / np.sqrt(np.mean(x * x, axis=1, keepdims=True) + epsilon)
    np.save("y.npy", y.astype(np.float32))


if __name__ == "__main__":
    main()
