"""A GPU for machines that have none. It computes on the processor, but refuses what a real one would refuse."""

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

_CROSSING = ("copy_", "_has_compatible_shallow_copy_type")  # may take tensors from both sides
_INDEXING = ("__getitem__", "__setitem__")


def _is_there(tensor):
    return getattr(tensor.untyped_storage(), "on_the_gpu", False)


def _put_there(found):
    for tensor in tree_leaves(found):
        if isinstance(tensor, Tensor):
            tensor.untyped_storage().on_the_gpu = True
    return found


class StandInGpu(TorchFunctionMode):
    def __init__(self, name):
        self.device = torch.device(name)
        self.operations = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), function.__name__
        if name == "__get__":
            return self._attribute(function, args[0])
        if name in ("to", "cpu"):
            return self._moved(function, args, kwargs)
        if torch.device(kwargs.get("device") or "cpu").type != "cpu":
            return _put_there(function(*args, **kwargs | {"device": "cpu"}))
        given = [each for each in tree_leaves((args, kwargs)) if isinstance(each, Tensor)]
        if name in (*_CROSSING, "__set__") or not any(map(_is_there, given)):
            return function(*args, **kwargs)
        if name == "__deepcopy__":
            return _put_there(function(*args, **kwargs))
        self.operations += 1
        if name in ("numpy", "__array__"):
            raise TypeError("can't convert a GPU tensor to numpy")
        if self.device.type == "mps" and (name == "linalg_qr" or any(each.dtype == torch.float64 for each in given)):
            raise NotImplementedError(f"{name} is not implemented for mps with these types")
        may_mix = name in _INDEXING and (name == "__setitem__" or _is_there(args[0]))
        if not may_mix and not all(_is_there(each) for each in given if each.ndim):
            raise RuntimeError(f"expected all tensors to be on the same device, in {name}")
        found = function(*args, **kwargs)
        return found if name == "untyped_storage" else _put_there(found)

    def _attribute(self, getter, tensor):
        pretended = {"device": self.device, "is_cpu": False, f"is_{self.device.type}": True}
        name = getattr(getter.__self__, "__name__", "")
        return pretended[name] if name in pretended and _is_there(tensor) else getter(tensor)

    def _moved(self, function, args, kwargs):
        tensor, *where = args
        device = torch._C._nn._parse_to(*where, **kwargs)[0] if where or kwargs else torch.device("cpu")
        if device is None:
            return _put_there(function(*args, **kwargs)) if _is_there(tensor) else function(*args, **kwargs)
        if (device.type != "cpu") == _is_there(tensor):
            return tensor
        return tensor.clone() if device.type == "cpu" else _put_there(tensor.clone())
