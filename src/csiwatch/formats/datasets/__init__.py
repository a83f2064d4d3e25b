"""CSI as researchers publish it: arrays in NumPy, MATLAB and HDF5 files, and tables.

Pickles, files cut short and stacks of clips are refused. In a file of arrays:

- **The CSI** is, among the large arrays that are not phases, one named `csi` or `cfr`, else a
  complex one, else one named `amp` or `mag`. `csi_real` and `csi_imag` are one array, and a
  struct's field is `struct.field`. Before MATLAB 7.3, a cell array of packets is stacked.
  `variable` overrides the choice.
- **Time** is the axis as long as the clock, else the one that is no usual number of subcarriers,
  else the much longer one. `axes` overrides that, as in `time,tx,rx,subcarrier`.
- **Antennas** are up to two more axes of at most 9: `rx, tx` after the subcarriers, or `tx, rx`
  before them. A last axis of 2 in signed numbers is `part`, real and imaginary. A short first axis
  passes for antennas only if their gains or phases jitter together, as those of clips do not.
- **The clock** is a vector named like one, else a number named `rate_hz`, `fs`, `sample_rate`,
  `sampling_rate`, `packet_rate` or `duration_ms`.
- **Senders and boards** are vectors named like a table's columns, such as `mac`, `sender`, `node`
  and `device_id`.

In arrays and tables alike, a clock's unit comes from the end of its name, or from being a Unix
time. Failing both, it is the one of days, s, ms, µs and ns that gives 2.5 to 2,500 packets a
second, or comes closest to `rate`. Of several clocks, one that needs no repair wins, and then the
radio's. A file with its newest packet first is read from the end. The values are read like this:

- Complex numbers, and real ones that are negative in at most a tenth of the columns, stay as they
  are. A negative amplitude counts as zero.
- Whole numbers of both signs, or such bytes saved as 0 to 255, are imaginary and real parts in
  turn.
- Other negative numbers, those with `-inf` or with `dB` in the name, and the logarithms of whole
  powers are decibels. Those with `log10` in the name, or `log10_amplitude` in a line above, are
  logarithms. Both become amplitudes; unmarked positive logarithms pass for amplitudes.
- Phases in half of the columns are left out. Fractions that all swing about zero are refused, as
  phases or standardised features.
- Columns that are 2 to 9 antennas in turn are separated again. Antennas that follow each other
  whole stay one row of subcarriers. Complex values in FFT order are put in ascending order.
- A column is dropped if it is often zero or missing while others never are, hardly ever changes,
  or only counts up. Of exactly 64, 128 or 256 columns, those far above the signal are dropped too,
  since Broadcom chips leave junk in their guards. A packet with a missing value is skipped.
"""
