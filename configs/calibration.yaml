# Constants that 'stepsim calibrate' fitted, by catalog name
format_version: 1
