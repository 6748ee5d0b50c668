# minitest, test-unit and RSpec: loaded as each Ruby process starts, it waits for a runner's classes and listens to them.
# It requires nothing, not even json, because that would choose a gem's version before Bundler does. See record.py.
module HarnessRunners
  FOLDER = File.dirname(__dir__)
  BUSY = "HARNESS_RECORDING"
  MAX_MESSAGES = 500
  MESSAGE_SIZE = 50_000

  class Record
    # Nil while another runner is recorded.
    def self.open(runner)
      new(runner) if ENV[BUSY].to_s.empty?
    end

    def initialize(runner)
      ENV[BUSY] = runner
      @file = File.open(File.join(FOLDER, "records", "#{Process.pid}-#{Random.new.rand(1 << 60)}"), "wb")
      @file.sync = true
      @carry_on = File.binread(File.join(FOLDER, "plan.json")).include?('"carry_on": true')
      @failed = false
      @messages = 0
      @file.write("#{quoted(runner)}\n")
    end

    def add(file, names, outcome, message = "")
      @failed ||= outcome == "failed"
      @messages += 1 unless message.empty?
      kept = @messages <= MAX_MESSAGES ? message[-MESSAGE_SIZE..-1] || message : ""
      name = names.map { |part| utf8(part) }.join(" > ")
      @file.write("[#{[file, name, outcome, kept].map { |text| quoted(text) }.join(",")}]\n")
    end

    def carries_on?
      @failed && @carry_on
    end

    def close
      @file.write("null\n")
      ENV[BUSY] = ""
    end

    private

    def utf8(text)
      text.to_s.dup.force_encoding("UTF-8").scrub
    end

    def quoted(text)
      %("#{utf8(text).gsub(/["\\\x00-\x1f]/) { |char| format("\\u%04x", char.ord) }}")
    end
  end

  module MinitestReporter
    def start
      @harness = Record.open("minitest")
      @harness_folder = Dir.pwd
      # Rails stops at the first failure if it is told to.
      reporters.each { |each| each.options[:fail_fast] = false if each.respond_to?(:options) && each.options } if @harness
      super
    end

    def record(result)
      if harness
        file = result.source_location.first if result.respond_to?(:source_location)
        file = File.expand_path(file.to_s, @harness_folder)
        group = result.respond_to?(:klass) ? result.klass : result.class.name
        # A spec is named after its place in the file: test_0002_rounds.
        name = result.name.to_s.sub(/\Atest_\d{4}_/, "")
        outcome = result.skipped? ? "skipped" : result.passed? ? "passed" : "failed"
        harness.add(File.file?(file) ? file : "", [group, name], outcome, outcome == "failed" ? result.to_s : "")
      end
      super
    end

    def report
      harness&.close
      super
    end

    def passed?
      super || harness&.carries_on? || false
    end

    private

    def harness
      @harness if defined?(@harness)
    end
  end

  class << self
    attr_accessor :rspec, :rspec_folder, :test_unit
  end

  module TestUnitRunner
    def run(*)
      return super unless (results = Record.open("test-unit"))

      HarnessRunners.test_unit = TestUnitRun.new(results, Dir.pwd, Process.pid)
      @stop_on_failure = false # one red test must not hide the rest
      passed = super
      HarnessRunners.test_unit = nil
      results.close
      passed || results.carries_on?
    end
  end

  TestUnitRun = Struct.new(:results, :folder, :pid, :result)

  # The result is listened to, and not each test, since a fault in a class's `startup` belongs to none.
  module TestUnitMediator
    def run_suite(result = nil, *)
      run = HarnessRunners.test_unit
      return super unless result && run && !run.result

      run.result = result
      seen = 0
      note = lambda do |file, names|
        faults = result.faults.drop(seen).reject { |fault| fault.label == "Notification" }
        seen = result.faults.size
        bad = faults.reject { |fault| %w[Omission Pending].include?(fault.label) }
        outcome = bad.any? ? "failed" : faults.any? ? "skipped" : "passed"
        is_wanted = Process.pid == run.pid && (names.any? || bad.any?)
        run.results.add(file, names, outcome, bad.map { |fault| fault.long_display.b }.join("\n")) if is_wanted
      end
      add_listener(::Test::Unit::TestCase::STARTED_OBJECT) { note.call("", []) }
      add_listener(::Test::Unit::TestCase::FINISHED_OBJECT) do |test|
        note.call(harness_file(test, run.folder), [test.class.name, test.local_name])
      end
      super.tap { note.call("", []) }
    end

    private

    def harness_file(test, folder)
      file, = test.class.instance_method(test.method_name).source_location
      file = File.expand_path(file.to_s, folder)
      File.file?(file) ? file : ""
    rescue NameError
      ""
    end
  end

  module RSpecRunner
    def run(*)
      return super unless (results = Record.open("rspec"))

      HarnessRunners.rspec = results
      HarnessRunners.rspec_folder = Dir.pwd
      status = super
      results.close
      results.carries_on? ? 0 : status
    end
  end

  module RSpecReporter
    OUTCOMES = { passed: "passed", failed: "failed" }.freeze

    def example_finished(example)
      result = example.execution_result
      file = File.expand_path(example.metadata[:rerun_file_path] || example.file_path, HarnessRunners.rspec_folder)
      groups = example.example_group.parent_groups.reverse.map(&:description)
      # One with no description is named after its line.
      names = [*groups, example.description].map { |name| name.sub(/\A(example) at \S+:\d+\z/, '\1') }
      error = result.exception if result.status == :failed
      HarnessRunners.rspec&.add(file, names, OUTCOMES.fetch(result.status, "skipped"), harness_explain(error))
      super
    end

    def notify_non_example_exception(error, context)
      file = context[/while loading (.+?\.rb)\./, 1]
      file = file ? File.expand_path(file, HarnessRunners.rspec_folder) : ""
      HarnessRunners.rspec&.add(file, [], "failed", "#{context}\n#{harness_explain(error)}")
      super
    end

    # One red test must not hide the rest.
    def fail_fast_limit_met?
      false
    end

    private

    def harness_explain(error)
      return "" unless error

      frames = (error.backtrace || []).select { |line| line.start_with?("#{HarnessRunners.rspec_folder}/") }
      ["#{error.class}: #{error.message}", *frames.first(10)].map(&:b).join("\n")
    end
  end

  ADAPTERS = {
    "Minitest::CompositeReporter" => MinitestReporter,
    "Test::Unit::AutoRunner" => TestUnitRunner,
    "Test::Unit::UI::TestRunnerMediator" => TestUnitMediator,
    "RSpec::Core::Runner" => RSpecRunner,
    "RSpec::Core::Reporter" => RSpecReporter,
  }.freeze
  NAME = Module.instance_method(:name) # a class may have a `name` of its own

  if ENV[BUSY].to_s.empty?
    TracePoint.new(:end) do |point|
      adapter = ADAPTERS[NAME.bind(point.self).call]
      point.self.prepend(adapter) if adapter
    end.enable
  end
end
