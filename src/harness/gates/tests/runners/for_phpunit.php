<?php
// PHPUnit: runs as each PHP process starts, and asks PHPUnit for a JUnit file. See record.py.
(static function () {
    $words = $_SERVER['argv'] ?? [''];
    $isRunner = preg_match('/^(phpunit(-[\d.]+)?(\.phar)?|pest)$/', basename($words[0]));
    $isQuery = preg_grep('/^(-h|--(help|version|list-.*|.*-configuration|(atleast|check)-version.*|warm-.*))$/', $words);
    if (!$isRunner || $isQuery || getenv('HARNESS_RECORDING')) {
        return;
    }
    putenv('HARNESS_RECORDING=phpunit');
    $_ENV['HARNESS_RECORDING'] = $_SERVER['HARNESS_RECORDING'] = 'phpunit';
    $folder = dirname(__DIR__);
    $record = tempnam("$folder/records", '');
    $report = tempnam("$folder/reports", '');
    file_put_contents($record, "\"phpunit\"\n");

    // One red test must not hide the rest. No option overrides the same setting in phpunit.xml.
    $options = preg_grep('/^--stop-on-/', array_slice($words, 1), PREG_GREP_INVERT);
    $end = array_search('--', $options, true) === false ? count($options) : 0;
    array_splice($options, $end, 0, ['--log-junit', $report]);
    $GLOBALS['argv'] = $_SERVER['argv'] = array_merge([$words[0]], $options);
    $GLOBALS['argc'] = $_SERVER['argc'] = count($_SERVER['argv']);
    $settings = implode(array_map('file_get_contents', array_filter(glob('phpunit*.xml*'), 'is_file')));
    $carryOn = json_decode(file_get_contents("$folder/plan.json"))->carry_on && !preg_match('/stopOn\w+=.true/', $settings);

    $place = ['report' => $report, 'folder' => getcwd()];
    $process = getmypid();
    $finish = static function () use ($record, $report, $place, $carryOn, $process) {
        $results = getmypid() === $process ? file_get_contents($report) : '';
        if ($results === '') {
            return;
        }
        file_put_contents($record, json_encode($place) . "\nnull\n", FILE_APPEND);
        if ($carryOn && preg_match('/<(failure|error)\b(?![^>]*RiskyTest)/', $results)) {
            exit(0);
        }
    };
    // Registered while PHP shuts down, so that it comes after the project's own.
    register_shutdown_function('register_shutdown_function', $finish);
})();
